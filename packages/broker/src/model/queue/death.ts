import { type Field, type FieldTable, integerOf, longField, textField, textOf } from '../fields.js';
import type { Message } from '../message.js';

export type DeathReason = 'rejected' | 'expired' | 'maxlen' | 'delivery_limit';

export interface Death {
  readonly queue: string;
  readonly reason: DeathReason;
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly exchange: string;
  /** Replaces the message's own keys. */
  readonly routingKey: string | undefined;
}

/** Latest first. As in RabbitMQ 4, an `x-death` header that a client sent is not believed. */
function deathsOf(message: Message): FieldTable[] {
  const field = message.deadLettered ? message.headers.get('x-death') : undefined;
  return field?.type === 'array' ? field.value.map(({ value }) => value as FieldTable) : [];
}

/** The routing key and those from `CC`. Those from `BCC` stay secret. */
function openKeys(message: Message): Field[] {
  const copies = message.extraKeys.length > 0 ? message.headers.get('CC') : undefined;
  const shown = copies?.type === 'array' ? copies.value.filter(({ type }) => type === 'longstr') : [];
  return [textField(message.routingKey), ...shown];
}

function firstRecord(message: Message, { queue, reason, time }: Death): FieldTable {
  const record = new Map<string, Field>();
  if (message.ttl < Infinity) record.set('original-expiration', textField(String(message.ttl)));
  return record
    .set('count', longField(1))
    .set('reason', textField(reason))
    .set('queue', textField(queue))
    .set('time', { type: 'timestamp', value: BigInt(Math.floor(time / 1000)) })
    .set('exchange', textField(message.exchange))
    .set('routing-keys', { type: 'array', value: openKeys(message) });
}

/** The message as its dead-letter exchange gets it: with the death in its headers, and without its expiration. */
export function recordDeath(message: Message, death: Death): Message {
  const deaths = deathsOf(message);
  const same = deaths.find(
    (record) => textOf(record.get('queue')) === death.queue && textOf(record.get('reason')) === death.reason,
  );
  const latest = same
    ? new Map(same).set('count', longField((integerOf(same.get('count')) ?? 0) + 1))
    : firstRecord(message, death);
  const records = [latest, ...deaths.filter((record) => record !== same)];

  const headers = new Map(message.headers);
  headers.set('x-death', { type: 'array', value: records.map((value) => ({ type: 'table', value })) });
  const [exchange, queue, reason] = [textField(message.exchange), textField(death.queue), textField(death.reason)];
  if (deaths.length === 0) {
    headers
      .set('x-first-death-exchange', exchange)
      .set('x-first-death-queue', queue)
      .set('x-first-death-reason', reason);
  }
  headers.set('x-last-death-exchange', exchange).set('x-last-death-queue', queue).set('x-last-death-reason', reason);

  const dead = message.with({ headers, expiration: undefined }, death.exchange, death.routingKey);
  dead.deadLettered = true;
  if (death.routingKey !== undefined) dead.extraKeys = [];
  return dead;
}

/** Whether a dead letter would come back to a queue that it died in, with no consumer having rejected it since. */
export function wouldCycle(dead: Message, queue: string): boolean {
  for (const record of deathsOf(dead)) {
    if (textOf(record.get('reason')) === 'rejected') return false;
    if (textOf(record.get('queue')) === queue) return true;
  }
  return false;
}
