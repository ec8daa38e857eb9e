import {
  COPY_HEADER,
  EXCEPTION_MESSAGE,
  EXCEPTION_STACKTRACE,
  ORIGINAL_EXCHANGE,
  ORIGINAL_QUEUE,
  ORIGINAL_ROUTING_KEY,
  UNDELIVERED_HEADER,
} from '#conventions';
import { type Field, longField, textField } from '../fields.js';
import type { Message } from '../message.js';
import { DELAY_HEADER, delayOf } from './delay-header.js';

const PERSISTENT = 2;
const TRUE: Field = { type: 'bool', value: true };

/** The message as it waits in the parking queue: it cannot expire, survives a restart, and says why it is there. */
export function undeliveredCopy(message: Message, exchange: string, reason: string, parkingQueue: string): Message {
  const headers = new Map(message.headers);
  for (const name of [DELAY_HEADER, ORIGINAL_QUEUE, EXCEPTION_STACKTRACE]) headers.delete(name);
  headers
    .set(COPY_HEADER, copyRecord(message))
    .set(EXCEPTION_MESSAGE, textField(reason))
    .set(ORIGINAL_EXCHANGE, textField(exchange))
    .set(ORIGINAL_ROUTING_KEY, textField(message.routingKey))
    .set(UNDELIVERED_HEADER, TRUE);
  const copy = message.with({ headers, expiration: undefined, deliveryMode: PERSISTENT }, '', parkingQueue);
  copy.extraKeys = [];
  return copy;
}

/** What the copy cannot carry as the original did, added to what the client has noted there. */
function copyRecord(message: Message): Field {
  const earlier = message.headers.get(COPY_HEADER);
  const record = new Map(earlier?.type === 'table' ? earlier.value : []).set('delay', longField(delayOf(message)));
  if (message.ttl < Infinity) record.set('expiration', longField(message.ttl));
  if (!message.persistent) record.set('transient', TRUE);
  return { type: 'table', value: record };
}
