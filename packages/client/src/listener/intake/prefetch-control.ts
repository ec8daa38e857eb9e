import type { ListenerSettings } from '../../options/types.js';
import type { Activity } from '../../support/activity.js';
import { ignore } from '../../support/async.js';
import type { Queue } from '../../topology/queue.js';
import type { Breaker } from '../breaker/breaker.js';
import { MOST_WAITING } from '../breaker/prober.js';
import type { Delivery } from '../delivery.js';
import type { Consumer } from './consumer.js';
import { hasBacklog } from './has-backlog.js';
import type { Subscription } from './subscription.js';
import { WorkEstimate } from './work-estimate.js';

/** The most that a listener starts with, before it has seen the size of a message. */
const CAUTIOUS = 16;
/** Under manual acks, all that it starts with may be in hand at once: 128 MiB, at a broker's usual limit for one. */
const CAUTIOUS_IF_MANUAL = 8;
const GROWTH = 16;
/** A listener that holds more than these, beyond what it works on, is not short of messages. */
const MOST_CARRIED = 64;
/** Messages between two looks at whether the queue has a backlog. */
const LOOK_EVERY = 8;
/** Messages that a listener holds at most while they cannot be parked or wait for their key. */
const MOST_ASIDE = 10_000;
/** A single active consumer may lose its place when it is replaced, so that takes this much gain, load and time. */
const SINGLE = { gain: 8, messages: 100, time: 2000, timeIfStarved: 500 };

/** What the control needs to know of the rest of its listener. */
export interface Load {
  /** How long the first in the listener's line has waited. */
  longestWait(): number;
  /** The subscription's messages in that line, or none if they cannot be handed back without harm. */
  returnable(subscription: Subscription): Delivery[];
  withdraw(deliveries: readonly Delivery[]): void;
  /** Whether one more return would cost it its place in a quorum queue. */
  mustKeep(delivery: Delivery): boolean;
  isParkingStuck(): boolean;
  readonly breaker: Pick<Breaker, 'isClosed' | 'wantsMore'> | undefined;
}

/**
 * Makes one queue's prefetch follow the work. It grows while there is a backlog and handlers are quick, shrinks when
 * messages wait, and makes up for those that are held without needing a handler.
 */
export class PrefetchControl {
  readonly estimate: WorkEstimate;
  /** The change of consumer that is under way. */
  changing: Promise<void> | undefined;
  /** Whether a second consumer gets messages too. With a single active consumer, it only stands by. */
  private isShared: boolean;
  /** Whether its consumer is better not replaced, and so starts with enough. */
  private readonly isSingle: boolean;
  private readonly canReplace: boolean;
  private readonly isClassic: boolean;
  private nextLook = 0;
  private receivedBeforeStandby = 0;

  constructor(
    private readonly queue: string,
    known: Queue | undefined,
    private readonly settings: ListenerSettings,
    mostBytes: number,
    private readonly load: Load,
    private readonly admitting: Activity,
  ) {
    const { concurrency, batch, prefetch, exclusive, ackMode } = settings;
    const busy = concurrency * (batch?.size ?? 1);
    this.estimate = new WorkEstimate({ concurrency, busy, mostMessages: prefetch, mostBytes });
    this.estimate.ackTimeout = Number(known?.arguments['x-consumer-timeout'] ?? Number.POSITIVE_INFINITY);
    // An exclusive consumer must go before the next can come, and an auto-delete queue would go with it.
    const mayGo = ackMode !== 'none' && (!exclusive || (known !== undefined && !known.autoDelete));
    const hasOneActive = known?.arguments['x-single-active-consumer'] === true;
    // Another instance would become the active one, and pass the messages that wait here.
    this.canReplace = mayGo && !(hasOneActive && settings.orderBy);
    this.isSingle = !this.canReplace || hasOneActive;
    this.isShared = known !== undefined && !this.isSingle;
    this.isClassic = known !== undefined && !known.quorum;
  }

  /** Whether a cancel might make another instance the active one, which would pass the messages that are held here. */
  get mustKeepItsPlace(): boolean {
    const { orderBy, exclusive, ackMode } = this.settings;
    return orderBy !== undefined && !this.isShared && !exclusive && ackMode !== 'none';
  }

  /** The prefetch of a new channel. */
  initial(): number {
    const { estimate, settings } = this;
    const isManual = settings.ackMode === 'manual';
    this.nextLook = 0;
    const mayNeverGrow = settings.orderBy !== undefined && !this.isShared;
    if (!settings.adaptsPrefetch || mayNeverGrow || (this.isSingle && isManual)) return settings.prefetch;
    // With too few, a handler that acknowledges later would wait, and a consumer of lower priority would step in.
    const cautious = isManual ? CAUTIOUS_IF_MANUAL : CAUTIOUS;
    const least = !estimate.isKnown && (this.isSingle || isManual || settings.priority !== undefined) ? cautious : 1;
    const wanted = Math.max(estimate.prefetch, least);
    return this.isSingle ? wanted : Math.min(wanted, cautious);
  }

  /** Large messages may come when the prefetch has grown on small ones. Those past the bound are not kept. */
  admits(subscription: Subscription, delivery: Delivery, consumer: Consumer): boolean {
    const { estimate } = this;
    if (!this.settings.adaptsPrefetch) return true;
    estimate.arrived(delivery.bytes);
    const isOver = subscription.bytes + delivery.bytes > 1.5 * estimate.capacity.mostBytes && subscription.active > 0;
    // A consumer that takes one at a time can take no less, and would only be sent the same message again.
    const turnsAway = subscription.isTurningAway || (isOver && this.canReplace && consumer.prefetch > 1);
    if (!turnsAway || this.load.mustKeep(delivery)) return true;
    if (isOver) estimate.expectAtLeast({ size: delivery.bytes });
    return false;
  }

  review(subscription: Subscription): void {
    const { current, standby, lifetime } = subscription;
    if (!current || this.changing || lifetime.isEnding || !this.canReplace || !subscription.channel.open) return;
    if (standby?.received) this.isShared = true;
    if (subscription.isTurningAway) this.change(subscription, subscription.handBack([], 1));
    else if (standby && this.isStandbyDue(subscription, current, standby))
      this.change(subscription, subscription.promoteStandby());
    else if (!standby && this.mustTakeTheRest(subscription, current)) {
      const step = Math.min(Math.max(this.estimate.prefetch, CAUTIOUS), this.estimate.mostAtOnce);
      this.change(subscription, this.resize(subscription, this.settings.adaptsPrefetch ? step : current.prefetch));
    } else if (this.isStarved(subscription, current)) {
      if (!standby) this.change(subscription, this.resize(subscription, this.grown(current, subscription.aside)));
    } else if (this.settings.adaptsPrefetch && !this.shrink(subscription, standby ?? current)) {
      this.grow(subscription, current, standby ?? current);
    }
  }

  /**
   * A quorum queue keeps returned messages in the order of their return. If a listener took only the first of them and
   * lost those again, they would come after the rest.
   */
  private mustTakeTheRest({ lastWasRedelivered, active, aside, bytes }: Subscription, current: Consumer): boolean {
    const { orderBy, adaptsPrefetch } = this.settings;
    // Only a breaker has a listener hold more than a prefetch that is set.
    const mayHaveHeldMore = adaptsPrefetch || this.load.breaker?.isClosed === false;
    if (!orderBy || !mayHaveHeldMore || this.isClassic || !lastWasRedelivered || !current.isFull) return false;
    return active + aside < 2 * MOST_ASIDE && bytes < this.estimate.capacity.mostBytes;
  }

  /** Whether the broker sends nothing more, although a handler is free. */
  private isStarved(subscription: Subscription, current: Consumer): boolean {
    if (!current.isFull) return false;
    const { active, aside, bytes } = subscription;
    const { adaptsPrefetch, prefetch, orderBy } = this.settings;
    const { capacity } = this.estimate;
    const wanted = adaptsPrefetch ? Math.min(capacity.busy, this.estimate.prefetch) : 1;
    if (active >= wanted || bytes >= capacity.mostBytes) return false;
    if (adaptsPrefetch && aside < (orderBy ? this.estimate.mostInTurn(MOST_ASIDE) : prefetch)) return true;
    if (active === 0 && aside < MOST_WAITING && this.load.breaker?.wantsMore) return true;
    const takesItsRoom = ({ source, trouble }: Delivery): boolean => source === current && !!trouble?.parking;
    return aside < MOST_ASIDE && this.load.isParkingStuck() && subscription.held.some(takesItsRoom);
  }

  private isStandbyDue(subscription: Subscription, current: Consumer, standby: Consumer): boolean {
    if (this.isShared || this.settings.orderBy) return this.isShared;
    const time = performance.now() - standby.since;
    if (time >= SINGLE.timeIfStarved && this.isStarved(subscription, current)) return true;
    const isBusy = time >= SINGLE.time && current.received - this.receivedBeforeStandby >= SINGLE.messages;
    // Another instance may become the active one, so nothing may be in hand or on its way.
    return (
      isBusy && standby.prefetch >= SINGLE.gain * current.prefetch && current.credit === 0 && subscription.bytes === 0
    );
  }

  private grow(subscription: Subscription, current: Consumer, planned: Consumer): void {
    if (planned.prefetch >= this.settings.prefetch || subscription.bytes >= this.estimate.capacity.mostBytes) return;
    const wanted = this.estimate.prefetch;
    const gain = planned === current && !this.isSingle ? 2 : SINGLE.gain;
    const isGain = wanted >= gain * planned.prefetch || (this.isShared && wanted === this.settings.prefetch);
    if (wanted <= planned.prefetch || !isGain || current.received < Math.max(current.prefetch, this.nextLook)) return;
    if (planned !== current && planned.prefetch >= GROWTH * current.prefetch) return;
    this.nextLook = current.received + LOOK_EVERY;
    const growIfBehind = async (): Promise<void> => {
      const isBehind = (await hasBacklog(subscription.connection, this.queue)) ?? true;
      // What it holds comes on top of the new prefetch.
      if (isBehind && subscription.active <= this.estimate.capacity.busy + MOST_CARRIED)
        await this.resize(subscription, this.grown(current));
    };
    this.change(subscription, growIfBehind());
  }

  /** The more messages wait `aside`, the further it may be to one that need not. */
  private grown(current: Consumer, aside: number = 0): number {
    if (!this.settings.adaptsPrefetch) return current.prefetch;
    const { estimate } = this;
    const usual = Math.min(estimate.prefetch, Math.max(GROWTH * current.prefetch, estimate.capacity.busy));
    return this.settings.orderBy ? Math.max(usual, Math.min(aside >> 2, estimate.mostAtOnce)) : usual;
  }

  /** Returns whether messages wait, so that the prefetch should not grow. */
  private shrink(subscription: Subscription, planned: Consumer): boolean {
    const { estimate, load } = this;
    const waited = load.longestWait();
    if (waited <= 2 * estimate.horizon) return false;
    if (waited > estimate.longestWait) estimate.expectAtLeast({ duration: waited });
    const wanted = estimate.prefetch;
    const isTooMuch = waited > estimate.longestWait || estimate.timeFor(subscription.active) > estimate.longestWait;
    // RabbitMQ 3 would put them at the back of a quorum queue, and 4 ahead of earlier ones that come back later.
    const losesOrder = subscription.connection.majorVersion === 3 || this.settings.orderBy !== undefined;
    const canHandBack = this.isShared && (this.isClassic || !losesOrder);
    const waiting = isTooMuch && canHandBack && subscription.active > 2 * wanted ? load.returnable(subscription) : [];
    if (waiting.length > wanted) {
      load.withdraw(waiting);
      this.change(subscription, subscription.handBack(waiting, wanted));
    } else if (wanted <= planned.prefetch / 2 && !this.isSingle)
      this.change(subscription, this.resize(subscription, wanted));
    return true;
  }

  private async resize(subscription: Subscription, prefetch: number): Promise<void> {
    if (subscription.lifetime.isEnding) return;
    this.nextLook = 0;
    this.receivedBeforeStandby = subscription.current?.received ?? 0;
    await (this.isShared || this.settings.exclusive
      ? subscription.replace(prefetch)
      : subscription.addStandby(prefetch));
  }

  /** A change that fails has closed the channel, and the listener then opens another. */
  private change(subscription: Subscription, work: Promise<void>): void {
    this.changing = this.admitting.track(
      work.catch(ignore).then(() => {
        this.changing = undefined;
        this.review(subscription);
      }),
    );
  }
}
