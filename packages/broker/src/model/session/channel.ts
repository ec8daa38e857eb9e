import { UNDELIVERED_NOTICES } from '#conventions';
import { Counters } from '../counters.js';
import { Timer } from '../deadlines.js';
import type { NoticeConsumer } from '../delay/notices.js';
import type { Entry } from '../entry.js';
import { preconditionFailed, ReplyError } from '../errors.js';
import type { Exchange } from '../exchange.js';
import { textOf } from '../fields.js';
import type { Message } from '../message.js';
import type { BrokerModel } from '../model.js';
import { checkConsumerArguments } from '../queue/arguments.js';
import type { Queue } from '../queue/queue.js';
import { type Destination, REPLY_TO } from '../routing.js';
import type { PublishResult, Vhost } from '../vhost.js';
import { Confirms } from './confirms.js';
import { type ConsumeOptions, Consumer, type ConsumerEvents } from './consumer.js';
import { generatedName } from './names.js';
import { PublishChecks } from './publish-checks.js';
import { ReplyConsumer } from './reply-consumer.js';
import type { Session } from './session.js';
import { type Outcome, Transaction } from './transaction.js';
import { byConsumerAge, type Delivery, sortByConsumerTag, Unacked } from './unacked.js';

/** None of these may call back into the model before it returns. */
export interface ChannelEvents {
  /** Answers publish `number`, counted from 1; with `multiple`, also all before it that are unanswered. */
  confirmed?(number: number, multiple: boolean, accepted: boolean): void;
  /** A mandatory message reached no queue. */
  returned?(message: Message): void;
  /** The broker has closed the channel, because an ack took too long. */
  failed?(error: ReplyError): void;
}

export interface Fetched {
  readonly message: Message;
  readonly deliveryTag: number;
  readonly redelivered: boolean;
  /** How many are left in the queue. */
  readonly messageCount: number;
}

/** Publishing and consuming within a session. A method refuses by throwing a `ReplyError`, and closes nothing. */
export class Channel {
  readonly consumers = new Map<string, Consumer>();
  readonly unacked = new Unacked();
  readonly counters = new Counters();
  /** The consumers that wait for room under `globalPrefetch`, longest first. */
  readonly stalled = new Set<Consumer>();
  /** For consumers to come. */
  prefetch = 0;
  globalPrefetch = 0;
  confirms: Confirms | undefined = undefined;
  transaction: Transaction | undefined = undefined;
  replyConsumer: ReplyConsumer | undefined = undefined;
  closed = false;
  private readonly model: BrokerModel;
  private readonly vhost: Vhost;
  private readonly checks: PublishChecks = new PublishChecks(this);
  private readonly ackTimeout: Timer;
  private readonly noticeConsumers = new Map<string, NoticeConsumer>();
  private lastTag = 0;
  /** What counts against `globalPrefetch`: deliveries to consumers, until their acks are committed. */
  private pushed = 0;

  constructor(
    readonly session: Session,
    readonly number: number,
    readonly events: ChannelEvents,
  ) {
    this.model = session.model;
    this.vhost = session.vhost;
    this.ackTimeout = new Timer(this.model.deadlines, (reached) => this.checkAckTimeout(reached));
  }

  /** Whether something that all its consumers share is used up. */
  get saturated(): boolean {
    return this.session.congested || (this.globalPrefetch > 0 && this.pushed >= this.globalPrefetch);
  }

  /**
   * The message is safe once it is confirmed or, without confirm mode, once `model.whenFlushed` calls back.
   * In a transaction nothing happens until the commit, and the result is `undefined`.
   */
  publish(published: Message, mandatory = false): PublishResult | undefined {
    const exchange = this.checks.exchangeFor(published);
    const message = this.checks.admit(published);
    const destinations = this.vhost.routing.route(exchange, message, 'publish');
    if (!this.transaction) return this.deliver(exchange, message, destinations, mandatory);
    this.model.memory.hold(message, this);
    this.transaction.publishes.push({ exchange, message, destinations, mandatory });
    return undefined;
  }

  selectConfirms(): void {
    if (this.transaction) throw preconditionFailed('cannot switch from tx to confirm mode');
    this.confirms ??= new Confirms(this);
  }

  selectTransactions(): void {
    if (this.confirms) throw preconditionFailed('cannot switch from confirm to tx mode');
    this.transaction ??= new Transaction();
  }

  /** It is safe once `model.whenFlushed` calls back. */
  commit(): void {
    const { publishes, settlements } = this.endTransaction();
    const results = publishes.map((held) =>
      this.deliver(held.exchange, held.message, held.destinations, held.mandatory),
    );
    for (const { deliveries, outcome } of settlements) this.conclude(deliveries, outcome);
    if (settlements.length > 0) this.model.durableWrites++;
    if (results.includes('rejected')) throw preconditionFailed('partial tx completion');
  }

  rollback(): void {
    this.unacked.restore(this.endTransaction().settlements.flatMap(({ deliveries }) => deliveries));
  }

  /** Sets the prefetch of consumers to come or, with `global`, one that all of the channel's share. 0 is no limit. */
  qos(prefetch: number, global = false): void {
    if (!global) this.prefetch = prefetch;
    this.globalPrefetch = global ? prefetch : 0;
    this.wakeStalled();
  }

  /** Returns the consumer's tag. Deliveries start at the end of the turn, so a reply can go out before them. */
  consume(options: ConsumeOptions, events: ConsumerEvents): string {
    const tag = options.tag || generatedName('amq.ctag');
    if (this.consumers.has(tag) || this.noticeConsumers.has(tag)) {
      throw new ReplyError('NOT_ALLOWED', `attempt to reuse consumer tag '${tag}'`);
    }
    if (options.queue === UNDELIVERED_NOTICES) {
      this.consumeNotices(tag, options, events);
      return tag;
    }
    if (options.queue === REPLY_TO) {
      if (!options.noAck) throw preconditionFailed('reply consumer cannot acknowledge');
      if (this.replyConsumer) throw preconditionFailed('reply consumer already set');
      this.replyConsumer = new ReplyConsumer(this, tag, events);
      this.vhost.replyConsumers.set(this.replyConsumer.name, this.replyConsumer);
      return tag;
    }
    const queue = this.session.readableQueue(options.queue);
    const consumer = new Consumer(this, queue, tag, options, events);
    checkConsumerArguments(queue, consumer.arguments);
    if (queue.type === 'quorum' && this.globalPrefetch > 0) {
      throw new ReplyError('NOT_IMPLEMENTED', `${queue} does not support global qos`);
    }
    queue.addConsumer(consumer);
    this.consumers.set(tag, consumer);
    return tag;
  }

  /** What the consumer has not acked stays unacked. Does nothing for an unknown tag. */
  cancel(tag: string): void {
    const consumer = this.consumers.get(tag);
    const noticeConsumer = this.noticeConsumers.get(tag);
    if (noticeConsumer) {
      this.noticeConsumers.delete(tag);
      this.vhost.undelivered.notices.remove(noticeConsumer);
    } else if (this.replyConsumer?.tag === tag) {
      this.vhost.replyConsumers.delete(this.replyConsumer.name);
      this.replyConsumer = undefined;
    } else if (consumer) this.remove(consumer);
  }

  /** Cancels a consumer from the broker's side. */
  revoke(consumer: Consumer): void {
    this.remove(consumer);
    consumer.events.cancelled?.(consumer.tag);
  }

  get(queueName: string, noAck: boolean): Fetched | undefined {
    const queue = this.session.readableQueue(queueName);
    const entry = queue.take();
    if (!entry) {
      for (const { counters } of [this, queue, this.vhost]) counters.getEmpty++;
      return undefined;
    }
    const message = queue.outgoing(entry);
    const deliveryTag = this.track(queue, entry, undefined, noAck);
    return { message, deliveryTag, redelivered: entry.redelivered, messageCount: queue.messageCount };
  }

  /** Acks, requeues or rejects a delivery; with `multiple` all up to it, and then tag 0 means all. */
  settle(deliveryTag: number, multiple: boolean, outcome: Outcome): void {
    const deliveries = this.unacked.take(deliveryTag, multiple);
    if (multiple && outcome !== 'ack') sortByConsumerTag(deliveries);
    if (this.transaction) this.transaction.settlements.push({ deliveries, outcome });
    else this.conclude(deliveries, outcome);
  }

  /** Requeues everything unacked. */
  recover(): void {
    this.conclude(sortByConsumerTag(this.unacked.take(0, true)), 'requeue');
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.session.channels.delete(this.number);
    this.ackTimeout.cancel();
    for (const tag of this.noticeConsumers.keys()) this.cancel(tag);
    if (this.replyConsumer) this.cancel(this.replyConsumer.tag);
    for (const consumer of this.consumers.values()) this.remove(consumer);
    if (this.transaction) this.rollback();
    this.conclude(this.unacked.take(0, true).sort(byConsumerAge), 'requeue');
  }

  /** Notes an entry that is about to go out, and returns its delivery tag. */
  track(queue: Queue, entry: Entry, consumer: Consumer | undefined, noAck: boolean): number {
    const tag = this.nextTag(consumer !== undefined, noAck, entry.redelivered);
    queue.counters.countDelivery(consumer !== undefined, noAck, entry.redelivered);
    queue.sent(entry, noAck);
    if (noAck) return tag;
    const sentAt = this.model.turn.now();
    this.unacked.add({ tag, queue, entry, consumer, sentAt });
    this.ackTimeout.fireBy(sentAt + queue.settings.consumerTimeout);
    if (consumer) this.pushed++;
    else queue.consumers.lingering++;
    return tag;
  }

  nextTag(pushed: boolean, noAck: boolean, redelivered: boolean): number {
    this.counters.countDelivery(pushed, noAck, redelivered);
    this.vhost.counters.countDelivery(pushed, noAck, redelivered);
    return ++this.lastTag;
  }

  private consumeNotices(tag: string, options: ConsumeOptions, events: ConsumerEvents): void {
    const { session, model, vhost } = this;
    const exchange = textOf(options.arguments?.get('x-exchange'));
    if (!options.noAck) throw preconditionFailed(`a consumer of '${UNDELIVERED_NOTICES}' cannot acknowledge`);
    if (!exchange) throw preconditionFailed(`a consumer of '${UNDELIVERED_NOTICES}' needs the argument 'x-exchange'`);
    if (!model.access.may(session.user, vhost.name, 'write', exchange)) session.require('read', 'exchange', exchange);
    const consumer = { exchange, channel: this, tag, events };
    this.noticeConsumers.set(tag, consumer);
    vhost.undelivered.notices.add(consumer);
  }

  private deliver(exchange: Exchange, message: Message, to: readonly Destination[], mandatory: boolean): PublishResult {
    const { model, vhost } = this;
    const writes = model.durableWrites;
    const result = model.refusePublish?.() ? 'rejected' : vhost.deliver(exchange, message, to, 'publish');
    this.counters.publish++;
    vhost.counters.publish++;
    if (result === 'unroutable') {
      for (const { counters } of [this, vhost]) counters[mandatory ? 'returnUnroutable' : 'dropUnroutable']++;
    }
    // As in RabbitMQ, a return does not overtake the confirms that are due before it.
    if (mandatory && result === 'unroutable') this.confirms?.run();
    // RabbitMQ's delay plugin cannot know yet where the message will go, and so returns it too.
    if (mandatory && (result === 'unroutable' || result === 'delayed')) this.events.returned?.(message);
    this.confirms?.record(result !== 'rejected', model.durableWrites !== writes);
    return result;
  }

  private endTransaction(): Transaction {
    const ended = this.transaction;
    if (!ended) throw preconditionFailed('channel is not transactional');
    this.transaction = new Transaction();
    for (const { message } of ended.publishes) this.model.memory.release(message);
    return ended;
  }

  private conclude(deliveries: readonly Delivery[], outcome: Outcome): void {
    for (const { queue, entry, consumer } of deliveries) {
      queue.settle(entry, outcome === 'ack' && this.model.loseAck?.(queue.name) ? 'requeue' : outcome);
      if (outcome === 'ack') queue.counters.ack++;
      if (consumer) {
        this.pushed--;
        consumer.settled();
      } else queue.lingeringSettled();
    }
    if (outcome === 'ack') {
      this.counters.ack += deliveries.length;
      this.vhost.counters.ack += deliveries.length;
    }
    if (this.stalled.size > 0) this.wakeStalled();
  }

  private wakeStalled(): void {
    for (const consumer of this.stalled) consumer.queue.wake(consumer);
    this.stalled.clear();
  }

  private remove(consumer: Consumer): void {
    this.consumers.delete(consumer.tag);
    this.stalled.delete(consumer);
    this.session.stalled.delete(consumer);
    consumer.queue.removeConsumer(consumer);
  }

  private checkAckTimeout(reached: number): void {
    for (const { sentAt, queue } of this.unacked.list()) {
      const timeout = queue.settings.consumerTimeout;
      if (sentAt + timeout > reached) {
        this.ackTimeout.fireBy(sentAt + timeout);
        continue;
      }
      this.close();
      this.events.failed?.(
        preconditionFailed(
          `delivery acknowledgement on channel ${this.number} timed out. Timeout value used: ${timeout} ms. ` +
            'This timeout value can be configured, see consumers doc guide to learn more',
        ),
      );
      return;
    }
  }
}
