import type { AmqpError } from '../../errors.js';
import type { Message } from '../../message.js';
import { copyRecordOf } from '../../parking/copy-record.js';
import type { Returns } from '../../parking/returns.js';
import type { Activity } from '../../support/activity.js';
import type { Delivery } from '../delivery.js';
import type { History } from '../guilt/history.js';
import type { RedeliveryMarker } from '../guilt/redelivery-marker.js';
import type { Screening } from '../guilt/screening.js';
import type { Backlog } from './backlog.js';
import { type Load, PrefetchControl } from './prefetch-control.js';
import { type ConsumerParts, QueueConsumer } from './queue-consumer.js';
import type { Subscription } from './subscription.js';
import type { WorkEstimate } from './work-estimate.js';

/** What a listener holds of all its queues together, unless its prefetch is set. */
const MOST_BYTES = 64 * 2 ** 20;

export interface IntakeParts extends Omit<ConsumerParts, 'onDelivery'> {
  readonly queues: readonly string[];
  readonly backlog: Backlog;
  readonly screening: Screening;
  readonly history: History;
  readonly returns: Returns;
  readonly redeliveries: ReadonlyMap<string, RedeliveryMarker>;
  readonly admitting: Activity;
  isParkingStuck(): boolean;
  readonly breaker: Load['breaker'];
  earliness(message: Message): number;
  onArrival(): void;
}

/** Brings messages from all of a listener's queues into its backlog, as many as it can use. */
export class Intake {
  readonly consumers: readonly QueueConsumer[];
  private readonly estimates = new Map<string, WorkEstimate>();

  constructor(private readonly parts: IntakeParts) {
    const { queues, topology, settings, admitting } = parts;
    const load = this.load();
    const consuming = { ...parts, onDelivery: this.accept };
    this.consumers = queues.map((queue) => {
      const mostBytes = MOST_BYTES / queues.length;
      const control = new PrefetchControl(queue, topology.queue(queue), settings, mostBytes, load, admitting);
      this.estimates.set(queue, control.estimate);
      return new QueueConsumer(queue, control, consuming);
    });
  }

  get held(): Delivery[] {
    return this.consumers.flatMap((consumer) => consumer.held);
  }

  /**
   * Resolves once the first messages are safe from a delivery limit. A program that dies as soon as it has started
   * would otherwise spend one of their returns each time.
   */
  async start(): Promise<void> {
    await Promise.all(this.consumers.map((consumer) => consumer.start()));
    await this.parts.screening.caughtUp();
  }

  /**
   * Each queue's next message waits for those of all the others, while its ack timeout runs. One that could no longer
   * finish in time goes back to the head of its queue, and is delivered anew. Returns whether this one has.
   */
  exchangeIfStale(delivery: Delivery): boolean {
    const { clock, backlog, history, settings } = this.parts;
    if (!settings.adaptsPrefetch || !delivery.canDeadLetter) return false;
    if (!this.estimates.get(delivery.queue)?.isTooLateAfter(clock.now() - delivery.arrivedAt)) return false;
    // Others from its queue would overtake it.
    if (backlog.filter(({ queue }) => queue === delivery.queue).length > 0) return false;
    history.remember(delivery);
    delivery.requeue();
    return true;
  }

  dangerTo(delivery: Delivery): number {
    return this.consumers.find((consumer) => consumer.queue === delivery.queue)?.dangerTo(delivery) ?? 0;
  }

  /** One queue's ack timeout is likely to be the others' too. */
  suspectAckTimeout(ackTimeout: number): void {
    for (const estimate of this.estimates.values()) {
      if (!Number.isFinite(estimate.ackTimeout)) estimate.ackTimeout = ackTimeout;
    }
  }

  readonly review = (): void => {
    for (const consumer of this.consumers) consumer.review();
  };

  tick(): void {
    for (const consumer of this.consumers) {
      const marker = this.parts.redeliveries.get(consumer.queue);
      if (marker?.isSet) marker.tick(consumer.held.some(({ message }) => message.properties.redelivered));
    }
  }

  cancel(): Promise<unknown> {
    return Promise.all(this.consumers.map((consumer) => consumer.cancel()));
  }

  /** After a stop that is as good as a death, the markers stay. */
  close(reason: AmqpError, isDeath: boolean): Promise<unknown> {
    for (const delivery of this.held) this.parts.history.remember(delivery);
    const markers = [...this.parts.redeliveries.values()];
    return Promise.all([
      ...this.consumers.map((each) => each.close(reason)),
      ...markers.map((each) => each.stop(isDeath)),
    ]);
  }

  private readonly accept = (delivery: Delivery, isFirstBack: boolean): void => {
    const { message, canHandBack } = delivery;
    const { backlog, screening } = this.parts;
    const hasPast = message.properties.redelivered || copyRecordOf(message).queue !== undefined;
    const early = hasPast || message.properties.receivedDelay !== undefined ? this.parts.earliness(message) : 0;
    if (early > 0) screening.postpone(delivery, early);
    else if (hasPast && canHandBack) screening.screen(delivery, isFirstBack);
    else if (canHandBack) screening.admitNew(delivery);
    backlog.push(delivery);
    this.parts.onArrival();
  };

  private load(): Load {
    const { backlog, returns, history, clock } = this.parts;
    return {
      longestWait: (): number => (backlog.oldest ? clock.now() - backlog.oldest.arrivedAt : 0),
      returnable({ lifetime }: Subscription): Delivery[] {
        const waiting = backlog.filter((each) => each.lifetime === lifetime && !each.whole && each.needsHandler);
        // One more return would send a message to the back of its queue.
        return waiting.some((each) => each.isBeingScreened || returns.isWorn(each.message, 1)) ? [] : waiting;
      },
      withdraw(deliveries: readonly Delivery[]): void {
        const withdrawn = new Set(deliveries);
        backlog.remove((delivery) => withdrawn.has(delivery));
        for (const delivery of deliveries) history.remember(delivery);
      },
      mustKeep: ({ message }: Delivery): boolean => returns.isWorn(message, 1),
      isParkingStuck: this.parts.isParkingStuck,
      breaker: this.parts.breaker,
    };
  }
}
