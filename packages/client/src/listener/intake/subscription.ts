import { setTimeout as sleep } from 'node:timers/promises';
import { ACKS_PASSED_AT_ONCE, awaitReturns } from '../../connection/ack-wait.js';
import type { Channel, ConsumeOptions } from '../../connection/channel.js';
import type { Connection } from '../../connection/connection.js';
import { type Message, sizeOf } from '../../message.js';
import { ignore } from '../../support/async.js';
import type { Clock } from '../../support/time.js';
import { Acker } from '../acker.js';
import { Delivery, type Settlement } from '../delivery.js';
import type { Lifetime } from '../lifetime.js';
import { Consumer } from './consumer.js';
import { hasBacklog } from './has-backlog.js';

/** What a delivery costs in memory beside its content, roughly. */
const OVERHEAD_BYTES = 1000;
/** A quorum queue delivers only after a write to its disks. A consumer that stands by gets nothing, however long it waits. */
const DELIVERY_WAIT = 500;
const ACK_WAIT = 250;

export interface SubscriptionObserver {
  read(message: Message): Message;
  /** Returns false to have it, and all after it, handed back. */
  admits(delivery: Delivery, consumer: Consumer): boolean;
  /** `isFirstBack` is whether the message before it, if any, was new. */
  delivered(delivery: Delivery, isFirstBack: boolean): void;
  worked(duration: number): void;
  /** The share of the prefetch that is of use may have changed. */
  changed(): void;
  cancelledByBroker(): void;
}

/** Divides deliveries so that the nacks which the broker keeps back in one run are all one consumer's. */
function inRuns(deliveries: readonly Delivery[]): Delivery[][] {
  const runs: Delivery[][] = [];
  for (const delivery of deliveries) {
    const run = runs.at(-1);
    if (run && (run.length < ACKS_PASSED_AT_ONCE || run.at(-1)?.source === delivery.source)) run.push(delivery);
    else runs.push([delivery]);
  }
  return runs;
}

/** One channel that consumes from one queue, with the messages that it holds. */
export class Subscription {
  current: Consumer | undefined;
  /** A consumer that is to take the place of `current`. */
  standby: Consumer | undefined;
  /** Of those that it holds: how many need no handler for now, and the memory that all take. */
  aside = 0;
  bytes = 0;
  lastWasRedelivered = false;
  /** Those that the broker may still deliver to. */
  private readonly consumers = new Set<Consumer>();
  private readonly acker: Acker<Delivery | undefined> | undefined;
  /** While messages are being handed back: those that have arrived since, by their tags. */
  private turnedAway: [number, Consumer][] | undefined;
  private starting: Promise<void> | undefined;
  private expectsReturned = false;
  private ackFramesAtCancel = 0;
  private readAt: number | undefined;

  constructor(
    readonly connection: Connection,
    readonly channel: Channel,
    private readonly queue: string,
    private readonly options: ConsumeOptions,
    readonly lifetime: Lifetime,
    private readonly clock: Clock,
    private readonly observer: SubscriptionObserver,
  ) {
    this.acker = options.noAck ? undefined : new Acker(channel, () => this.acksSent());
  }

  get held(): Delivery[] {
    return [...(this.acker?.unsettled.values() ?? [])].filter((delivery) => delivery !== undefined);
  }

  get oldest(): Delivery | undefined {
    return this.acker?.unsettled.values().next().value;
  }

  /** Those that are with a handler, or wait for one. */
  get active(): number {
    return (this.acker?.unsettled.size ?? 0) - this.aside;
  }

  get isTurningAway(): boolean {
    return this.turnedAway !== undefined;
  }

  async start(prefetch: number): Promise<void> {
    this.current = new Consumer(prefetch, this);
    this.starting = this.consume(this.current);
    await this.starting;
  }

  /** The old consumer stays for now, since an auto-delete queue would go with its last. */
  async addStandby(prefetch: number): Promise<void> {
    await this.cancel(this.standby);
    this.standby = new Consumer(prefetch, this);
    await this.consume(this.standby);
  }

  async promoteStandby(): Promise<void> {
    const { current } = this;
    this.current = this.standby;
    this.standby = undefined;
    await this.cancel(current);
  }

  /** `basic.qos` does not change a running consumer. What the old one has delivered can still be settled. */
  async replace(prefetch: number): Promise<void> {
    // An ack would let the old one take more while the new one does too.
    await this.acker?.holdDuring(async () => {
      if (this.options.exclusive) await this.cancel(this.current);
      await this.addStandby(prefetch);
      await this.promoteStandby();
    });
  }

  /** Returns `waiting`, and all that has been turned away, to the queue in their order, and goes on with `prefetch`. */
  async handBack(waiting: readonly Delivery[], prefetch: number): Promise<void> {
    this.turnedAway ??= [];
    await this.replace(prefetch);
    for (const run of inRuns(waiting)) {
      const requeue = (): void => {
        for (const delivery of run) delivery.requeue();
      };
      if (run.length < ACKS_PASSED_AT_ONCE) requeue();
      else await awaitReturns(this.connection, this.queue, run.length - prefetch, requeue);
    }
    for (const [tag, consumer] of this.turnedAway) this.requeue(tag, consumer);
    this.turnedAway = undefined;
    // A new message that is on its way already would overtake them.
    this.expectsReturned = true;
    await this.catchUp();
    this.expectsReturned = false;
  }

  /** Resolves, when what the queue has sent so far has arrived, to whether it has more. */
  async catchUp(): Promise<boolean> {
    // The queue answers after it has sent them to the channel, and the channel after it has passed them on.
    const hasMore = await hasBacklog(this.connection, this.queue);
    await this.roundTrip();
    return hasMore ?? false;
  }

  async cancelAll(): Promise<void> {
    await this.starting?.catch(ignore);
    await this.cancel(this.standby);
    await this.cancel(this.current);
    this.ackFramesAtCancel = this.acker?.framesSent ?? 0;
  }

  /** The acks that `work` gives go out together, in as few frames as may be. */
  gatherAcks(work: Promise<unknown>): Promise<unknown> {
    return this.acker?.holdDuring(() => work) ?? work;
  }

  /** A quorum queue has taken all acks up to the cancel. Of later ones, nothing tells when it has. */
  async close(): Promise<void> {
    const late = (this.acker?.framesSent ?? 0) - this.ackFramesAtCancel;
    if (late > ACKS_PASSED_AT_ONCE && this.channel.open) await sleep(ACK_WAIT);
    await this.channel.close();
  }

  flush(): void {
    this.acker?.flush();
  }

  /** For a closed channel. A handler that hangs keeps its own message alive, and must not keep the others. */
  forget(): void {
    this.acker?.unsettled.clear();
  }

  setAside(): void {
    this.aside++;
    this.observer.changed();
  }

  async acksTaken(): Promise<void> {
    await this.acker?.taken(() => this.roundTrip());
  }

  worked(duration: number): void {
    this.observer.worked(duration);
  }

  settle(delivery: Delivery, settlement: Settlement): void {
    this.bytes -= delivery.bytes;
    if (delivery.isAside) this.aside--;
    this.acker?.[settlement](delivery.message.properties.deliveryTag as number);
  }

  /** It repeats the latest prefetch, so that it changes nothing for a consumer that is being started. */
  private roundTrip(): Promise<void> {
    return this.channel.prefetch((this.standby ?? (this.current as Consumer)).prefetch);
  }

  private acksSent(): void {
    for (const consumer of this.consumers) consumer.unsentAcks = 0;
  }

  private async consume(consumer: Consumer): Promise<void> {
    this.consumers.add(consumer);
    if (this.acker) await this.channel.prefetch(consumer.prefetch);
    consumer.tag = await this.channel.consume(this.queue, this.options, (message) =>
      message ? this.receive(message, consumer) : this.observer.cancelledByBroker(),
    );
  }

  private async cancel(consumer: Consumer | undefined): Promise<void> {
    const tag = consumer?.tag;
    if (!consumer || tag === undefined) return;
    consumer.tag = undefined;
    const { acker } = this;
    const cancel = (): Promise<void> => this.channel.cancel(tag);
    if (!acker) return cancel().catch(ignore);
    await acker.holdDuring(() => this.awaitDeliveries(consumer).then(cancel)).catch(ignore);
    this.consumers.delete(consumer);
  }

  /**
   * RabbitMQ returns what a quorum queue has on its way to a cancelled consumer, which counts against those messages
   * and changes their order. So this waits until the consumer has got all that it may, or the queue has no more.
   */
  private async awaitDeliveries(consumer: Consumer): Promise<void> {
    const deadline = performance.now() + (consumer.received > 0 ? DELIVERY_WAIT : 0);
    while (consumer.credit > 0 && performance.now() < deadline && (await this.catchUp())) await sleep(1);
  }

  private receive(message: Message, consumer: Consumer): void {
    const { acker, observer } = this;
    const { redelivered, deliveryTag } = message.properties;
    const bytes = sizeOf(message) + OVERHEAD_BYTES;
    const delivery = new Delivery(observer.read(message), this.lifetime, acker && consumer, this.timeOfRead(), bytes);
    if (acker) {
      consumer.received++;
      consumer.held++;
      if (this.turnsAway(delivery, consumer)) return;
      acker.delivered(deliveryTag as number, delivery);
      this.bytes += bytes;
    }
    const isFirstBack = !this.lastWasRedelivered;
    this.lastWasRedelivered = redelivered;
    observer.delivered(delivery, isFirstBack);
  }

  /** The messages of one read from the socket arrived together, however long the first ones' handlers take. */
  private timeOfRead(): number {
    if (this.readAt === undefined) {
      this.readAt = this.clock.now();
      process.nextTick(this.endRead);
    }
    return this.readAt;
  }

  private readonly endRead = (): void => {
    this.readAt = undefined;
  };

  /** Of a message that is turned away, only the tag is kept, so its content takes no memory. */
  private turnsAway(delivery: Delivery, consumer: Consumer): boolean {
    const { redelivered, deliveryTag } = delivery.message.properties;
    const overtakes = this.expectsReturned && !redelivered;
    if (!overtakes && this.observer.admits(delivery, consumer)) return false;
    const tag = deliveryTag as number;
    this.acker?.delivered(tag, undefined);
    if (overtakes) this.requeue(tag, consumer);
    else {
      this.turnedAway ??= [];
      this.turnedAway.push([tag, consumer]);
      this.observer.changed();
    }
    return true;
  }

  private requeue(tag: number, consumer: Consumer): void {
    consumer.held--;
    this.acker?.requeue(tag);
  }
}
