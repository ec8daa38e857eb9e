import {
  addedOnReplay,
  describeFailure,
  ENVELOPE_HEADER,
  keptDelayHeaders,
  type ParkedFailure,
  REMOVED_ON_REPLAY,
  REMOVED_ON_RESEND,
} from '#conventions';
import { type Field, type FieldTable, shortString, textOf, toTable } from '../../model/fields.js';
import { Message } from '../../model/message.js';

/** Keeps only text, booleans and numbers. `plainValue` would turn bytes into base64, which could then pass for a name. */
function textsIn(field: Field): unknown {
  if (field.type === 'bool' || field.type === 'double') return field.value;
  if (field.type === 'long') return Number(field.value);
  if (field.type === 'timestamp') return new Date(Number(field.value) * 1000);
  if (field.type === 'array') return field.value.map(textsIn);
  return field.type === 'table' ? textTable(field.value) : textOf(field);
}

function textTable(table: FieldTable): Record<string, unknown> {
  return Object.fromEntries(Array.from(table, ([name, field]) => [name, textsIn(field)]));
}

export function failureOf({ headers, exchange, routingKey }: Message, heldIn: string): ParkedFailure {
  const texts = textTable(headers);
  return describeFailure({ ...texts, ...keptDelayHeaders(texts, heldIn, routingKey) }, exchange, routingKey);
}

/** A delayed message that the broker has kept by itself still bears the marks of its wait. */
function headersWithout({ headers }: Message, removed: readonly string[]): [string, Field][] {
  const isMark = (name: string): boolean => name.startsWith(ENVELOPE_HEADER) || /^x-((first|last)-)?death/.test(name);
  return [...headers].filter(([name]) => !removed.includes(name) && !(headers.has(ENVELOPE_HEADER) && isMark(name)));
}

export function withoutMarksOfWait(waiting: Message, exchange: string, routingKey: string): Message {
  return waiting.with({ headers: new Map(headersWithout(waiting, [])), expiration: undefined }, exchange, routingKey);
}

/** What a replay publishes. It has no `user_id`, since that would have to name whoever replays it. */
export function replayCopy(parked: Message, failure: ParkedFailure, target: string): Message {
  const kept = headersWithout(parked, REMOVED_ON_REPLAY);
  const headers = new Map([...kept, ...toTable(addedOnReplay(failure))]);
  return Message.of('', target, { ...parked.properties, headers, userId: undefined }, parked.body);
}

/** What a replay publishes for a delayed message that reached no queue. */
export function resentCopy(parked: Message, { exchange, routingKey }: ParkedFailure): Message {
  const headers = new Map(headersWithout(parked, REMOVED_ON_RESEND));
  return Message.of(
    exchange,
    shortString(routingKey),
    { ...parked.properties, headers, userId: undefined },
    parked.body,
  );
}
