import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from './definitions.js';
import type { Entry } from './entry.js';
import type { Message } from './message.js';

export type TopologyRecord =
  | { readonly kind: 'vhost'; readonly definition: VhostDefinition }
  | { readonly kind: 'exchange'; readonly vhost: string; readonly definition: ExchangeDefinition }
  | { readonly kind: 'queue'; readonly vhost: string; readonly definition: QueueDefinition }
  | { readonly kind: 'binding'; readonly vhost: string; readonly definition: BindingDefinition };

/** A queue, or a delayed exchange with its pending messages. */
export interface LogOwner {
  readonly kind: 'queue' | 'exchange';
  readonly vhost: string;
  readonly name: string;
  /** The log of an owner that is not durable only pages messages out, and is gone after a restart. */
  readonly durable: boolean;
}

/** About how many bytes an entry takes until it is written, with its properties and its objects. */
export function unwrittenWeight(bodySize: number): number {
  return bodySize + 512;
}

/** The stored messages of one owner. No call waits for the disk or throws for a failed write: `Store.sync` tells. */
export interface MessageLog {
  /** Hands over what the last run left, by rising `seq`, each with `message` undefined, and `returns` and `crashed` set. */
  recover(restore: (entry: Entry) => void): void;
  /**
   * Stores an entry, in rising `seq`. The model may clear `entry.message` as soon as this returns, so `read` must work
   * from then on, even if the write fails. With `durable` false the entry is only being paged out: no confirm waits
   * for it, and it must not come back after a restart.
   */
  append(entry: Entry, message: Message, durable: boolean): void;
  /** The entry went to a consumer that will ack it. After a restart its `returns` must be above the present one. */
  delivered(entry: Entry): void;
  /** In any order, and also after its owner is forgotten, since a consumer may still hold it. */
  remove(entry: Entry): void;
  /** The message of an entry that was appended or recovered, with its `extraKeys` and `deadLettered`. */
  read(entry: Entry): Message;
}

/** What the model needs of a data directory. Writes made in one turn of the event loop commit together or not at all. */
export interface Store {
  /** The `unwrittenWeight` of the entries that wait for a commit, or are in one. Those removed before it do not count. */
  readonly unwritten: number;
  /** The durable topology, in any order. It is empty in a new directory. */
  topology(): Iterable<TopologyRecord>;
  /** Adds a record, or replaces the one of the same identity. */
  save(record: TopologyRecord): void;
  /**
   * Nothing cascades: the model forgets each binding, queue and exchange itself, and removes their entries. Those that
   * are left do not come back after a restart, even to an owner of the same name.
   */
  forget(record: TopologyRecord): void;
  /** Puts one record in the place of another of its kind. An open log of the first now belongs to the second. */
  rename(from: TopologyRecord, to: TopologyRecord): void;
  openLog(owner: LogOwner): MessageLog;
  /**
   * Calls back, never synchronously and in the order of the calls, once all earlier writes are flushed; or with an
   * error if those of this turn could not be. The model calls it for a batch of confirms, not for each.
   */
  sync(callback: (error?: Error) => void): void;
  /** The store reports a reason while publishers must wait (disk full, too much unwritten), and `undefined` after. */
  onAlarm(listener: (reason: string | undefined) => void): void;
  /** Flushes what is pending. The model makes no call after this one. */
  close(): Promise<void>;
}
