import { Heap } from '../collections/heap.js';
import { Timer } from '../deadlines.js';
import { Entry } from '../entry.js';
import type { Exchange } from '../exchange.js';
import type { Message } from '../message.js';
import { MessageStorage } from '../message-storage.js';
import type { BrokerModel } from '../model.js';
import { BATCH } from '../pacer.js';
import type { Destination } from '../routing.js';
import type { TopologyRecord } from '../store.js';
import type { Task } from '../turn.js';
import { delayOf } from './delay-header.js';
import { deletedNameIn, standInFor } from './deleted-exchange.js';
import { DueMessage } from './due-message.js';

/**
 * The messages that wait in one delayed exchange. An entry's `seq` is its id, and its `deadline` its due time.
 * They outlast a deletion of the exchange, until each has been parked.
 */
export class Delays implements Destination, Task {
  readonly kind = 'delay';
  readonly name: string;
  routeStamp = 0;
  deferred = false;
  private readonly model: BrokerModel;
  private readonly waiting = new Heap<Entry>(
    (a, b) => a.deadline < b.deadline || (a.deadline === b.deadline && a.seq < b.seq),
  );
  /** Those that wait for room in a queue, by id. */
  private readonly overdue = new Map<number, DueMessage>();
  private readonly storage: MessageStorage;
  private readonly timer: Timer;
  /** What the store knows their exchange as, if it is durable. */
  private record: (TopologyRecord & { kind: 'exchange' }) | undefined;
  private seq = 0;
  /** While some are being released, the time up to which the clock has said that everything is due. */
  private reached = 0;

  constructor(readonly exchange: Exchange) {
    const { vhost, name, definition, durable } = exchange;
    this.name = deletedNameIn(definition) ?? name;
    this.model = vhost.model;
    this.record = durable ? { kind: 'exchange', vhost: vhost.name, definition } : undefined;
    this.storage = new MessageStorage(this.model, { kind: 'exchange', vhost: vhost.name, name, durable });
    this.timer = new Timer(this.model.deadlines, (reached) => {
      this.reached = reached;
      this.resume();
    });
    this.storage.recover((entry) => this.add(entry));
    vhost.delays.add(this);
  }

  get size(): number {
    return this.waiting.length + this.overdue.size;
  }

  private get deletedReason(): string {
    return `Exchange '${this.name}' was deleted while the message was delayed.`;
  }

  enqueue(message: Message): boolean {
    const { deleted, vhost } = this.exchange;
    // A transaction can hold a message until after its exchange has gone.
    if (deleted) return vhost.undelivered.keep(this.name, message, this.deletedReason);
    const entry = new Entry(this.seq + 1, message, message.bodySize, 0, this.model.clock.now() + delayOf(message));
    this.storage.put(entry, message, true, this.size);
    this.add(entry);
    return true;
  }

  /** Those that wait for room, and then the soonest first. */
  *entries(): Generator<Entry> {
    for (const { entry } of this.overdue.values()) yield entry;
    yield* this.waiting;
  }

  find(id: number): Entry | undefined {
    return this.overdue.get(id)?.entry ?? this.waiting.find(({ seq }) => seq === id);
  }

  messageOf(entry: Entry): Message {
    return this.storage.get(entry);
  }

  /** The names of the full queues that a message waits for. */
  queuesAwaitedBy(entry: Entry): string[] {
    return this.overdue.get(entry.seq)?.awaited.map(({ name }) => name) ?? [];
  }

  /** Ends a message's delay, but not its wait for room. Returns whether there was one of that id. */
  deliverNow(id: number): boolean {
    if (this.overdue.has(id)) return true;
    const entry = this.withdraw(id);
    if (entry) this.release(entry);
    return entry !== undefined;
  }

  /** Drops a waiting message. Returns whether there was one of that id. */
  cancel(id: number): boolean {
    const overdue = this.overdue.get(id);
    overdue?.cancel();
    const entry = overdue?.entry ?? this.withdraw(id);
    if (entry) this.remove(entry);
    return entry !== undefined;
  }

  run(): void {
    const { pacer, diskThrottle } = this.model;
    for (let left = BATCH; left > 0; left--) {
      const entry = this.waiting.peek();
      if (!entry || (entry.deadline > this.reached && !this.exchange.deleted)) {
        this.reached = 0;
        if (entry) this.timer.fireBy(entry.deadline);
        else this.endIfSpent();
        return;
      }
      if (!pacer.admits(this) || !diskThrottle.admits(entry, this.resume)) return;
      this.waiting.shift();
      this.model.guarded(() => this.release(entry));
    }
    this.resume();
  }

  readonly resume = (): void => this.model.turn.defer(this);

  /** The message stays stored here while it waits for room. */
  holdOver(message: DueMessage): void {
    this.overdue.set(message.entry.seq, message);
  }

  remove(entry: Entry): void {
    if (this.overdue.size > 0) this.overdue.delete(entry.seq);
    this.storage.remove(entry);
    if (this.exchange.deleted) this.resume();
  }

  /** Begins to park what waits. That takes many turns, and a crash meanwhile must lose none. */
  exchangeDeleted(): void {
    const { record } = this;
    this.endIfSpent();
    if (this.size === 0) return;
    this.resume();
    if (!record) return;
    this.record = { ...record, definition: standInFor(record.definition) };
    this.model.rename(record, this.record);
  }

  /** Drops every message. */
  destroy(): void {
    if (!this.exchange.vhost.delays.delete(this)) return;
    this.timer.cancel();
    for (const { entry } of this.overdue.values()) this.cancel(entry.seq);
    this.waiting.retain((entry) => {
      this.storage.remove(entry);
      return false;
    });
    if (this.record) this.model.forget(this.record);
  }

  private endIfSpent(): void {
    if (this.exchange.deleted && this.size === 0) this.destroy();
  }

  private add(entry: Entry): void {
    this.seq = entry.seq;
    this.waiting.push(entry);
    this.timer.fireBy(entry.deadline);
  }

  private withdraw(id: number): Entry | undefined {
    let found: Entry | undefined;
    this.waiting.retain((entry) => {
      if (entry.seq === id) found = entry;
      return entry !== found;
    });
    return found;
  }

  private release(entry: Entry): void {
    const message = new DueMessage(this, entry);
    if (this.exchange.deleted) message.park(this.deletedReason);
    else message.route();
  }
}
