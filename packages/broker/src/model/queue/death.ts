import { type Field, integerOf, longField, textField } from '../fields.js';
import type { Message } from '../message.js';
import { EntryFilter } from '../wire/entry-filter.js';
import { Reader } from '../wire/reader.js';
import { beginSized, fieldEnd, readTable, writeField, writeText } from '../wire/table.js';
import { SIZED_PREFIX, TableCursor } from '../wire/table-cursor.js';
import { Writer } from '../wire/writer.js';

export type DeathReason = 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';

export interface Death {
  readonly reason: DeathReason;
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly exchange: string;
  /** Replaces the message's own keys. */
  readonly routingKey: string | undefined;
}

/** One table of the `x-death` header, and where it lies in the message's properties. */
export interface PastDeath {
  readonly queue: string;
  readonly reason: string;
  readonly start: number;
  readonly end: number;
}

/** The encoded entries that are the same for all that came by one exchange, and die alike in one second. */
interface Stamp {
  readonly exchange: string;
  /** Those of a new record, and the name of its last, `routing-keys`. */
  readonly record: Buffer;
  readonly firstAndLast: Buffer;
  readonly last: Buffer;
}

/** All the headers that a first death added to a message, which the next may have in common with it. */
interface FirstDeath {
  stamp: Stamp | undefined;
  routingKey: string;
  ttl: number;
  bytes: Buffer | undefined;
}

export const NO_DEATHS: readonly PastDeath[] = [];
const FACTS = ['exchange', 'queue', 'reason'] as const;
const FIRST_HEADERS = FACTS.map((fact) => `x-first-death-${fact}`);
const LATEST_HEADERS = ['x-death', ...FACTS.map((fact) => `x-last-death-${fact}`)];
const KEPT_BY_LATER = new EntryFilter(LATEST_HEADERS);
const KEPT_BY_FIRST = new EntryFilter([...LATEST_HEADERS, ...FIRST_HEADERS]);

const DEATH_KEY = new Writer().shortString('x-death').finish();

const cursor = new TableCursor();

/** Latest first. As in RabbitMQ 4, an `x-death` header that a client sent is not believed. */
export function deathsOf(message: Message): readonly PastDeath[] {
  if (!message.deadLettered || !message.openHeaders(cursor).find('x-death')) return NO_DEATHS;
  const { buffer, valueAt, end: limit } = cursor;
  const deaths: PastDeath[] = [];
  for (let start = valueAt + SIZED_PREFIX; start < limit; start = fieldEnd(buffer, start)) {
    let queue = '';
    let reason = '';
    for (cursor.open(buffer, start + 1); !(queue && reason) && cursor.next(); ) {
      if (cursor.is('queue')) queue = cursor.recurringText();
      else if (cursor.is('reason')) reason = cursor.recurringText();
    }
    deaths.push({ queue, reason, start, end: cursor.limit });
  }
  return deaths;
}

/** Writes the deaths in one queue into its messages' headers. It works on their bytes, since a backlog may die at once. */
export class DeathRecorder {
  private readonly stamps = new Map<string, Stamp>();
  private latestStamp: Stamp | undefined = undefined;
  private readonly previous: FirstDeath = { stamp: undefined, routingKey: '', ttl: Infinity, bytes: undefined };
  private stampedSecond = 0;
  private stampedReason = '';

  constructor(private readonly queue: string) {}

  /** The message as its dead-letter exchange gets it: with the death in its headers, and without its expiration. */
  record(message: Message, past: readonly PastDeath[], death: Death): Message {
    const stamp = this.stampFor(message.exchange, death);
    const writeHeaders = (writer: Writer): void => {
      (past.length === 0 ? KEPT_BY_FIRST : KEPT_BY_LATER).copy(message.openHeaders(cursor), writer);
      if (past.length === 0) this.writeFirst(writer, message, stamp);
      else this.writeLater(writer, message, stamp, past, death.reason);
    };
    const dead = message.rewritten(writeHeaders, false, death.exchange, death.routingKey);
    dead.deadLettered = true;
    if (death.routingKey !== undefined && dead.extraKeys.length > 0) dead.extraKeys = [];
    return dead;
  }

  /** Whether a dead letter would come back to a queue that it died in, with no consumer having rejected it since. */
  wouldCycle(past: readonly PastDeath[], latest: DeathReason, target: string): boolean {
    if (latest === 'rejected') return false;
    if (target === this.queue) return true;
    for (const { queue, reason } of past) {
      if (reason === 'rejected') return false;
      if (queue === target) return true;
    }
    return false;
  }

  private writeFirst(writer: Writer, message: Message, stamp: Stamp): void {
    const { previous } = this;
    const { routingKey, ttl, extraKeys } = message;
    const alike = stamp === previous.stamp && routingKey === previous.routingKey && ttl === previous.ttl;
    if (alike && extraKeys.length === 0) {
      previous.bytes ??= writeFirstDeath(new Writer(512), message, stamp).finish();
      writer.whole(previous.bytes);
      return;
    }
    writeFirstDeath(writer, message, stamp);
    previous.stamp = stamp;
    previous.routingKey = routingKey;
    previous.ttl = ttl;
    previous.bytes = undefined;
  }

  private writeLater(
    writer: Writer,
    message: Message,
    stamp: Stamp,
    past: readonly PastDeath[],
    why: DeathReason,
  ): void {
    const same = past.find(({ queue, reason }) => queue === this.queue && reason === why);
    const records = beginSized(writer.whole(DEATH_KEY), 'array');
    if (same) writeRecounted(writer, message, same);
    else writeRecord(writer, message, stamp);
    copyRecords(writer, message, past, same);
    writer.endSized(records).whole(stamp.last);
  }

  private stampFor(exchange: string, { reason, time }: Death): Stamp {
    const second = Math.floor(time / 1000);
    if (second !== this.stampedSecond || reason !== this.stampedReason) {
      this.stamps.clear();
      this.stampedSecond = second;
      this.stampedReason = reason;
    } else if (this.latestStamp?.exchange === exchange) return this.latestStamp;
    this.latestStamp = this.stamps.get(exchange) ?? createStamp({ exchange, queue: this.queue, reason }, second);
    this.stamps.set(exchange, this.latestStamp);
    return this.latestStamp;
  }
}

function createStamp(facts: Record<(typeof FACTS)[number], string>, second: number): Stamp {
  const writer = new Writer(512);
  const add = (name: string, field: Field): unknown => writeField(writer.shortString(name), field);
  add('count', longField(1));
  add('reason', textField(facts.reason));
  add('queue', textField(facts.queue));
  add('time', { type: 'timestamp', value: BigInt(second) });
  add('exchange', textField(facts.exchange));
  const firstAt = writer.shortString('routing-keys').offset;
  for (const fact of FACTS) add(`x-first-death-${fact}`, textField(facts[fact]));
  const lastAt = writer.offset;
  for (const fact of FACTS) add(`x-last-death-${fact}`, textField(facts[fact]));
  const bytes = writer.finish();
  return {
    exchange: facts.exchange,
    record: bytes.subarray(0, firstAt),
    firstAndLast: bytes.subarray(firstAt),
    last: bytes.subarray(lastAt),
  };
}

function copyRecords(
  writer: Writer,
  { head }: Message,
  past: readonly PastDeath[],
  except: PastDeath | undefined,
): void {
  const { start } = past[0] as PastDeath;
  const { end } = past.at(-1) as PastDeath;
  if (except) writer.bytes(head, start, except.start);
  writer.bytes(head, except?.end ?? start, end);
}

function writeFirstDeath(writer: Writer, message: Message, stamp: Stamp): Writer {
  const records = beginSized(writer.whole(DEATH_KEY), 'array');
  writeRecord(writer, message, stamp);
  return writer.endSized(records).whole(stamp.firstAndLast);
}

function writeRecord(writer: Writer, message: Message, stamp: Stamp): void {
  const record = beginSized(writer, 'table');
  const { ttl } = message;
  if (ttl < Infinity) writeText(writer.shortString('original-expiration'), String(ttl));
  const keys = beginSized(writer.whole(stamp.record), 'array');
  writeText(writer, message.routingKey);
  // The keys from `BCC` stay secret.
  const copies = message.extraKeys.length > 0 ? message.header('CC') : undefined;
  if (copies?.type === 'array') for (const key of copies.value) if (key.type === 'longstr') writeField(writer, key);
  writer.endSized(keys).endSized(record);
}

function writeRecounted(writer: Writer, message: Message, { start, end }: PastDeath): void {
  const record = readTable(new Reader(message.head, start + 1, end));
  const count = longField((integerOf(record.get('count')) ?? 0) + 1);
  writeField(writer, { type: 'table', value: new Map(record).set('count', count) });
}
