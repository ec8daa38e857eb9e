import type { EffectivePolicy } from '../access-rules.js';
import { Counters } from '../counters.js';
import type { QueueDefinition } from '../definitions.js';
import { Entry } from '../entry.js';
import { describeResource, ReplyError } from '../errors.js';
import type { Binding } from '../exchange.js';
import { longField } from '../fields.js';
import type { Message } from '../message.js';
import { MessageStorage } from '../message-storage.js';
import type { BrokerModel } from '../model.js';
import { BATCH } from '../pacer.js';
import type { Destination } from '../routing.js';
import type { Consumer } from '../session/consumer.js';
import type { Session } from '../session/session.js';
import type { Task } from '../turn.js';
import type { Vhost } from '../vhost.js';
import { type QueueType, queueTypeOf } from './arguments.js';
import { type Backlog, createBacklog } from './backlog.js';
import { Consumers } from './consumers.js';
import { DeadLetters } from './dead-letters.js';
import type { DeathReason } from './death.js';
import { Expiry } from './expiry.js';
import { Overflow } from './overflow.js';
import type { RoomLine } from './room-line.js';
import { type QueueSettings, resolveSettings } from './settings.js';
import { UnusedQueueTimer } from './unused-queue-timer.js';

export class Queue implements Destination, Task {
  readonly kind = 'queue';
  readonly name: string;
  readonly type: QueueType;
  /** Whether it outlives a restart. */
  readonly durable: boolean;
  /** The bindings that lead to it. */
  readonly incoming = new Set<Binding>();
  readonly consumers: Consumers;
  readonly counters = new Counters();
  readonly deadLetters: DeadLetters;
  readonly storage: MessageStorage;
  policy: EffectivePolicy | undefined;
  settings: QueueSettings;
  /** The messages that are ready, and the bytes of their bodies. */
  messageCount = 0;
  messageBytes = 0;
  unackedCount = 0;
  unackedBytes = 0;
  /** The delayed messages that wait for room in it. */
  roomLine: RoomLine | undefined = undefined;
  deleted = false;
  routeStamp = 0;
  deferred = false;
  private readonly model: BrokerModel;
  private readonly backlog: Backlog;
  private readonly expiry: Expiry;
  private readonly unusedTimer: UnusedQueueTimer;
  private readonly overflow: Overflow = new Overflow(this);
  private seq = 0;

  /** A queue with an `owner` is exclusive to that session. */
  constructor(
    readonly vhost: Vhost,
    readonly definition: QueueDefinition,
    readonly owner: Session | undefined,
  ) {
    const { name, durable, arguments: args } = definition;
    this.model = vhost.model;
    this.name = name;
    this.durable = durable;
    this.type = queueTypeOf(args);
    this.backlog = createBacklog(this.type, args);
    this.consumers = new Consumers(args.get('x-single-active-consumer')?.value === true, this.type === 'quorum');
    this.storage = new MessageStorage(this.model, { kind: 'queue', vhost: vhost.name, name, durable });
    this.deadLetters = new DeadLetters(this);
    this.unusedTimer = new UnusedQueueTimer(this);
    this.expiry = new Expiry(this.model, this.backlog, () => this.run());
    this.policy = this.findPolicy();
    this.settings = this.resolveSettings();
    this.touch();
    this.model.turn.defer(this);
    this.storage.recover((entry) => {
      this.seq = entry.seq;
      if (entry.returns > this.settings.deliveryLimit) this.discard(entry, 'delivery_limit');
      else {
        this.backlog.push(entry);
        this.count(entry, 1);
      }
    });
  }

  /** No entry that is in it now has a higher `seq`. */
  get lastSeq(): number {
    return this.seq;
  }

  toString(): string {
    return describeResource('queue', this.name, this.vhost.name);
  }

  locked(): ReplyError {
    return new ReplyError(
      'RESOURCE_LOCKED',
      `cannot obtain exclusive access to locked ${this}. It could be originally declared on another connection or ` +
        'the exclusive property value does not match that of the original declaration.',
    );
  }

  applyPolicy(): void {
    const policy = this.findPolicy();
    if (policy === this.policy) return;
    this.policy = policy;
    this.settings = this.resolveSettings();
    this.touch();
    this.model.turn.defer(this);
    this.deadLetters.resume();
    this.roomLine?.wake();
  }

  /** Counts as a use, which puts off `x-expires`. */
  touch(): void {
    this.unusedTimer.renew();
  }

  /** As in RabbitMQ, declaring a queue again, even passively, is a use of a classic queue and not of a quorum queue. */
  redeclared(): void {
    if (this.type === 'classic') this.touch();
  }

  /** Whether it would refuse such a message now, and not dead-letter it either. */
  isFullFor(bodySize: number): boolean {
    const { bounded, overflow, deadLetterExchange } = this.settings;
    if (!bounded || this.deleted || (overflow === 'reject-publish-dlx' && deadLetterExchange !== undefined))
      return false;
    if (this.deferred) this.run();
    return this.overflow.refuses(bodySize);
  }

  /** Whether such a message is over its byte limit all alone. A limit of 0 is taken for a pause. */
  isTooSmallFor(bodySize: number): boolean {
    const { maxBytes } = this.settings;
    return this.type === 'classic' && maxBytes > 0 && bodySize > maxBytes;
  }

  enqueue(message: Message): boolean {
    if (this.deleted) return true;
    const { settings } = this;
    // Acks earlier in this turn may have made room.
    if (this.deferred && settings.bounded) this.run();
    const refused = settings.bounded && this.overflow.refuses(message.bodySize);
    if (refused && settings.overflow === 'reject-publish') return false;

    const deadline = this.expiry.deadlineAfter(Math.min(settings.messageTtl, message.ttl));
    const entry = new Entry(++this.seq, message, message.bodySize, message.priority, deadline);
    const consumer = this.messageCount === 0 && !refused ? this.consumers.next() : undefined;
    const survives = (message.persistent || this.type === 'quorum') && !refused && !consumer?.noAck;
    this.storage.put(entry, message, survives, this.messageCount);
    if (refused) {
      this.discard(entry, 'maxlen');
      return false;
    }
    this.counters.publish++;
    if (consumer) {
      this.backlog.bypassed?.();
      consumer.deliver(entry, message);
    } else this.keep(entry);
    return true;
  }

  /** Delivers what consumers have room for, and drops what has expired or is over the limit. */
  run(): void {
    for (let left = BATCH; this.messageCount > 0; left--) {
      if (left === 0) {
        this.model.turn.defer(this);
        return;
      }
      // What was requeued past the limit is dropped by a classic queue, but first offered round by a quorum queue.
      const drops = this.settings.bounded && this.overflow.dropsHead;
      const dropsFirst = drops && this.type === 'classic';
      const expired = !dropsFirst && this.expiry.headIsDue;
      const consumer = dropsFirst || expired ? undefined : this.consumers.next();
      if (consumer) {
        const entry = this.shift();
        consumer.deliver(entry, this.outgoing(entry));
        // Other queues that wait for the same socket or the same prefetch go first next time.
        if (consumer.channel.saturated) left = 1;
      } else if (!expired && !drops) break;
      else if (this.model.pacer.admits(this)) this.discard(this.shift(), expired ? 'expired' : 'maxlen');
      else return;
    }
    this.expiry.watchHead();
  }

  /** Takes the first ready entry out, for `basic.get`. */
  take(): Entry | undefined {
    this.beginGet();
    if (this.messageCount === 0) return undefined;
    const entry = this.shift();
    this.expireAll();
    this.expiry.watchHead();
    return entry;
  }

  /** What `take` would give, call after call, and how many it would leave. Do not wait in the loop. */
  *peek(): Generator<{ entry: Entry; messageCount: number }, void> {
    this.beginGet();
    this.expiry.watchHead();
    yield* this.expiry.survivors(this.messageCount);
  }

  /** The message of an entry as a consumer gets it. */
  outgoing(entry: Entry): Message {
    const message = this.storage.get(entry);
    const counted = entry.returns > 0 && this.type === 'quorum';
    return counted ? message.withHeader('x-delivery-count', longField(entry.returns)) : message;
  }

  /** The entry has gone out, and `settle` will follow unless it needs no ack. */
  sent(entry: Entry, noAck: boolean): void {
    if (noAck) {
      this.storage.remove(entry);
      return;
    }
    this.unackedCount++;
    this.unackedBytes += entry.bodySize;
    this.storage.delivered(entry);
  }

  settle(entry: Entry, outcome: 'ack' | 'requeue' | 'reject'): void {
    this.unackedCount--;
    this.unackedBytes -= entry.bodySize;
    if (outcome === 'ack' || this.deleted) this.storage.remove(entry);
    else if (outcome === 'reject') this.discard(entry, 'rejected');
    else if (++entry.returns > this.settings.deliveryLimit && !this.model.closing)
      this.discard(entry, 'delivery_limit');
    else {
      this.backlog.putBack(entry);
      this.count(entry, 1);
      this.model.turn.defer(this);
    }
  }

  /** The ready entries in the order of delivery, undisturbed. An entry's `seq` is its id. Do not wait in the loop. */
  entries(): Iterable<Entry> {
    return this.backlog;
  }

  /** Drops the ready messages, or those that `which` picks, without dead-lettering. Returns how many. */
  purge(which?: (entry: Entry) => boolean): number {
    const before = this.messageCount;
    this.backlog.retain((entry) => {
      if (which && !which(entry)) return true;
      this.count(entry, -1);
      this.storage.remove(entry);
      return false;
    });
    this.model.turn.defer(this);
    return before - this.messageCount;
  }

  addConsumer(consumer: Consumer): void {
    const { all, singleActive } = this.consumers;
    const [first] = all;
    const taken = first?.exclusive || (consumer.exclusive && (first || singleActive));
    if (taken && this.type === 'classic') throw new ReplyError('ACCESS_REFUSED', `${this} in exclusive use`);
    this.consumers.add(consumer);
    this.model.turn.defer(this);
  }

  removeConsumer(consumer: Consumer): void {
    this.consumers.remove(consumer);
    this.model.turn.defer(this);
    if (this.consumers.all.size > 0 || this.model.closing) return;
    if (this.definition.autoDelete) this.vhost.deleteQueue(this);
    else this.touch();
  }

  /** One of its lingering consumers has settled its last message. */
  lingeringSettled(): void {
    if (--this.consumers.lingering === 0 && this.type === 'quorum') this.touch();
  }

  wake(consumer: Consumer): void {
    this.consumers.wake(consumer);
    if (this.messageCount > 0) this.model.turn.defer(this);
  }

  destroy(): void {
    this.deleted = true;
    this.purge();
    this.roomLine?.wake();
    this.expiry.end();
    this.unusedTimer.end();
    for (const consumer of this.consumers.all) consumer.channel.revoke(consumer);
  }

  private findPolicy(): EffectivePolicy | undefined {
    return this.model.access.policyFor(this.vhost.name, this.type, this.name);
  }

  private resolveSettings(): QueueSettings {
    return resolveSettings(this.type, this.definition.arguments, this.policy, this.model.limits.consumerTimeout);
  }

  private keep(entry: Entry): void {
    this.backlog.push(entry);
    this.count(entry, 1);
    if (this.consumers.all.size > 0 || this.deadLetters.behind) this.model.pacer.ranAhead();
    if (this.settings.bounded) this.dropOverflow();
    if (entry.deadline === 0 && !this.settings.bounded) return;
    this.expireHead();
    this.expiry.watchHead();
  }

  /** A limit that was lowered may leave a long way to go, which is for `run`. */
  private dropOverflow(): void {
    for (let left = BATCH; left > 0; left--) {
      if (!this.overflow.dropsHead) return;
      this.discard(this.shift(), 'maxlen');
    }
    this.model.turn.defer(this);
  }

  private shift(): Entry {
    const entry = this.backlog.shift() as Entry;
    this.count(entry, -1);
    return entry;
  }

  private count(entry: Entry, change: 1 | -1): void {
    this.messageCount += change;
    this.messageBytes += change * entry.bodySize;
    if (change < 0) this.roomLine?.wake();
  }

  private beginGet(): void {
    if (this.type === 'quorum' && this.consumers.singleActive) {
      const why = 'basic.get operations are not supported by <<"quorum">> queues with single active consumer';
      throw new ReplyError('RESOURCE_LOCKED', `cannot obtain access to locked ${this}. ${why}`);
    }
    this.touch();
    this.expireAll();
  }

  private expireHead(): boolean {
    if (!this.expiry.headIsDue) return false;
    this.discard(this.shift(), 'expired');
    return true;
  }

  private expireAll(): void {
    while (this.expireHead());
  }

  private discard(entry: Entry, reason: DeathReason): void {
    if (this.settings.deadLetterExchange === undefined) this.storage.remove(entry);
    else this.deadLetters.add(entry, reason);
  }
}
