import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { SHARED_LANE, targetOf } from '../delay/delay-topology.js';
import type { Repeats } from '../delay/repeats.js';
import { AmqpError } from '../errors.js';
import { RabbitEvents } from '../events.js';
import type { Delivery } from '../listener/delivery.js';
import { type Load, PrefetchControl } from '../listener/intake/prefetch-control.js';
import { QueueConsumer } from '../listener/intake/queue-consumer.js';
import { Lifetime } from '../listener/lifetime.js';
import type { Message } from '../message.js';
import { resolveListenerOptions } from '../options/resolve.js';
import type { Publisher } from '../sending/publisher.js';
import type { Sender } from '../sending/sender.js';
import { Activity } from '../support/activity.js';
import { ignore } from '../support/async.js';
import { type Backoff, backoffInterval, goodbyeTimeout, pause, within } from '../support/time.js';
import type { DestinationKey } from '../topology/declarable.js';
import { AckGatherer } from './ack-gatherer.js';
import { Courier, type CourierParts } from './courier.js';
import { DelayedMessage } from './delayed-message.js';
import { DueOrder } from './due-order.js';

/** A message that comes earlier than this goes back to wait in the broker. */
const LONGEST_HOLD = 1500;
/** Messages that fall due within this time go out together, and so share the broker's writes to disk. */
const GRAIN = 16;
/** The shared lane's consumers take turns, so a message that is handed back soon finds its own application. */
const MOST_HAND_BACKS = 32;
/**
 * Two messages that go back in step keep missing their consumers. A random pause parts them only once it is longer than
 * the broker takes to hand one back, which a slow disk or link draws out.
 */
const HAND_BACK_WITHIN: Backoff = { initialInterval: 10, multiplier: 1.4, maxInterval: 250 };
const MOST_MESSAGES = 4000;
const MOST_BYTES = 16 * 2 ** 20;

/** Every message is worked on as it arrives, so none waits for its turn. */
const NO_LINE: Load = {
  longestWait: (): number => 0,
  returnable: (): Delivery[] => [],
  withdraw: ignore,
  mustKeep: (): boolean => false,
  breaker: undefined,
  isParkingStuck: (): boolean => false,
};

export interface LaneParts extends CourierParts {
  readonly link: Link;
  readonly sender: Sender;
  readonly reconnect: Backoff;
  readonly admitting: Activity;
  readonly repeats: Repeats;
  declareLane(connection: Connection, lane: string): Promise<void>;
  isUsed(target: DestinationKey): boolean;
  /** Called when the user may not send to a due message's target. Returns true if it then stops this consumer. */
  leavesToOthers(): boolean;
}

/** Takes the messages of one lane, holds each until it is due, and hands it to the courier. */
export class LaneConsumer {
  private readonly lifetime = new Lifetime();
  private readonly inHand = new Activity();
  private readonly acks = new AckGatherer();
  private readonly consumer: QueueConsumer;
  /** Its own, so that a target that does not confirm holds up no other lane. */
  private readonly publisher: Publisher;
  private readonly courier: Courier;
  private readonly dueOrder: DueOrder<[Delivery, DelayedMessage]>;

  constructor(
    private readonly lane: string,
    private readonly parts: LaneParts,
  ) {
    const { topology, link, sender, reconnect, clock, logger, admitting } = parts;
    const queue = topology.laneQueue(lane);
    const listenerId = topology.prefix;
    const settings = resolveListenerOptions(listenerId, { concurrency: MOST_MESSAGES }, {});
    this.publisher = sender.openPublisher();
    this.courier = new Courier(parts, this.publisher, (delivery) => this.acks.ack(delivery));
    this.dueOrder = new DueOrder(clock, clock.isSystem ? GRAIN : 0, ([delivery, delayed]) =>
      this.track(this.release(delivery, delayed)),
    );
    const control = new PrefetchControl(queue.name, queue, settings, MOST_BYTES, NO_LINE, admitting);
    this.consumer = new QueueConsumer(queue.name, control, {
      ...{ listenerId, settings, link, reconnect, clock, logger, lifetime: this.lifetime },
      // The application's subscribers know nothing of this consumer.
      events: new RabbitEvents(logger),
      topology: {
        owns: (): boolean => true,
        queue: (): undefined => undefined,
        restoreQueue: (connection: Connection): Promise<void> => parts.declareLane(connection, lane),
      },
      read: (message: Message): Message => message,
      onConnected: ignore,
      onDelivery: (delivery: Delivery): void => this.accept(delivery),
      onLoss: (_held, _ackTimeout, end): void => end(),
    });
  }

  start(): Promise<void> {
    return this.consumer.start();
  }

  /** `deadline` is on the scale of `performance.now()`. What is not delivered by then goes back to the lane. */
  async stop(deadline: number): Promise<void> {
    this.lifetime.windDown();
    const drained = this.consumer.cancel().then(() => {
      if (!this.parts.clock.isSystem) this.dueOrder.clear().forEach(this.inHand.end);
      return this.inHand.idle();
    });
    await within(Math.min(deadline - performance.now(), LONGEST_HOLD), drained);
    this.acks.flush();
    const reason = new AmqpError('SHUTDOWN', 'The application no longer takes these delayed messages.');
    await within(goodbyeTimeout(deadline), this.consumer.close(reason));
    this.dueOrder.clear();
    this.parts.sender.closePublisher(this.publisher);
  }

  private accept(delivery: Delivery): void {
    const { clock, user, onDamage } = this.parts;
    const delayed = DelayedMessage.open(delivery.message, user);
    // The broker's own way ends in the parking queue.
    if (!delayed) return void delivery.deadLetter();
    this.inHand.begin();
    this.acks.add(delivery);
    const { due } = delayed.itinerary;
    const early = due - clock.now();
    // At a policy's delivery limit the broker would pass it on at once, so one that has come back is sent anew.
    if (early <= (delayed.returns > 0 ? 0 : LONGEST_HOLD)) this.dueOrder.add([delivery, delayed], due);
    else {
      if (delayed.hasSkipped) onDamage();
      this.track(this.courier.delayAgain(delivery, delayed));
    }
  }

  private async release(delivery: Delivery, delayed: DelayedMessage): Promise<void> {
    if (delivery.lifetime.isOver) return;
    if (!this.isOurs(delayed)) {
      if (this.lane !== SHARED_LANE || delayed.returns >= MOST_HAND_BACKS) return delivery.deadLetter();
      await pause(
        Math.random() * backoffInterval(HAND_BACK_WITHIN, delayed.returns + 1),
        delivery.lifetime.endingSignal,
      );
      return delivery.requeue();
    }
    const delivered = this.courier.deliver(delivery, delayed);
    const flushAcks = async (): Promise<void> => {
      this.acks.flush();
      await delivery.source?.acksTaken();
    };
    if (delayed.returns > 0) this.parts.repeats.add(delivery.message, delivered.then(flushAcks));
    const fate = await delivered;
    if (fate === 'forbidden' && !this.parts.leavesToOthers()) delivery.deadLetter();
  }

  /** Anybody who may delay can write an envelope, and must not get this user's permissions with it. */
  private isOurs(delayed: DelayedMessage): boolean {
    const { topology, isUsed } = this.parts;
    const target = targetOf(delayed);
    const isOwn = this.lane === SHARED_LANE ? isUsed(target) : this.lane === topology.ownLaneOf(target);
    return isOwn && !delayed.isForeign && delayed.otherTargets.every(isUsed);
  }

  private track(work: Promise<void>): void {
    void work.finally(this.inHand.end);
  }
}
