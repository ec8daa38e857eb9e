import {
  addedOnReplay,
  describeFailure,
  ORIGINAL_EXCHANGE,
  ORIGINAL_ROUTING_KEY,
  type ParkedFailure,
  REMOVED_ON_REPLAY,
} from '#conventions';
import { DELAY_HEADER } from '../../model/delay/delay-header.js';
import { type Field, type FieldTable, textOf, toTable } from '../../model/fields.js';
import { Message } from '../../model/message.js';

/** It goes the way that it was first sent, so `CC` stays. */
const REMOVED_ON_RESEND = [
  ...REMOVED_ON_REPLAY.filter((name) => name !== 'CC'),
  ORIGINAL_EXCHANGE,
  ORIGINAL_ROUTING_KEY,
  DELAY_HEADER,
];

/** Keeps only text and booleans. `plainValue` would turn bytes into base64, which could then pass for a name. */
function textsIn(field: Field): unknown {
  if (field.type === 'bool') return field.value;
  if (field.type === 'array') return field.value.map(textsIn);
  return field.type === 'table' ? textTable(field.value) : textOf(field);
}

function textTable(table: FieldTable): Record<string, unknown> {
  return Object.fromEntries(Array.from(table, ([name, field]) => [name, textsIn(field)]));
}

export function failureOf({ headers, exchange, routingKey }: Message): ParkedFailure {
  return describeFailure(textTable(headers), exchange, routingKey);
}

/** What a replay publishes. It has no `user_id`, since that would have to name whoever replays it. */
export function replayCopy(parked: Message, failure: ParkedFailure, target: string): Message {
  const kept = [...parked.headers].filter(([name]) => !REMOVED_ON_REPLAY.includes(name));
  const headers = new Map([...kept, ...toTable(addedOnReplay(failure))]);
  return Message.of('', target, { ...parked.properties, headers, userId: undefined }, parked.body);
}

/** What a replay publishes for a delayed message that reached no queue. */
export function resentCopy(parked: Message, { exchange, routingKey }: ParkedFailure): Message {
  const headers = new Map([...parked.headers].filter(([name]) => !REMOVED_ON_RESEND.includes(name)));
  return Message.of(exchange, routingKey, { ...parked.properties, headers, userId: undefined }, parked.body);
}
