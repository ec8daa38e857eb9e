import {
  addedOnReplay,
  EXCEPTION_MESSAGE,
  EXCEPTION_STACKTRACE,
  isError,
  ORIGINAL_EXCHANGE,
  ORIGINAL_QUEUE,
  ORIGINAL_ROUTING_KEY,
  PARKED_AT,
  type ParkedFailure,
  REMOVED_ON_REPLAY,
  REMOVED_ON_RESEND,
} from '#conventions';
import { FAILURE_TEXT_LENGTH, messageOf } from '../errors.js';
import { Message, type MessageProperties } from '../message.js';
import { copyOf, copyRecordOf } from './copy-record.js';

const MAX_CAUSES = 5;

function stackOf(error: unknown): string {
  const stacks: string[] = [];
  for (let cause = error; isError(cause) && stacks.length < MAX_CAUSES; cause = cause.cause) {
    stacks.push(String(cause.stack));
  }
  return stacks.join('\nCaused by: ');
}

/** A copy of a received message that cannot expire, and that survives a restart of the broker. */
export function lastingCopyOf(message: Message, user?: string): Message {
  const { expiration = copyRecordOf(message).expiration, persistent } = message.properties;
  const copy = copyOf(message, user, { expiration, ...(persistent === false && { transient: true }) });
  copy.properties.expiration = undefined;
  copy.properties.persistent = true;
  return copy;
}

/** Says on a copy how its original failed, and where that came from. */
export function withFailure(copy: Message, error: unknown, textLength: number = FAILURE_TEXT_LENGTH): Message {
  const { properties } = copy;
  const { headers } = properties;
  headers[EXCEPTION_MESSAGE] = messageOf(error).slice(0, textLength);
  headers[EXCEPTION_STACKTRACE] = stackOf(error).slice(0, textLength);
  headers[ORIGINAL_EXCHANGE] ??= properties.receivedExchange;
  headers[ORIGINAL_ROUTING_KEY] ??= properties.receivedRoutingKey;
  headers[ORIGINAL_QUEUE] = properties.consumerQueue;
  headers[PARKED_AT] = Date.now();
  return copy;
}

export function withoutFailure(message: Message, failure: ParkedFailure): Message {
  const properties = message.properties.clone();
  for (const name of failure.undelivered ? REMOVED_ON_RESEND : REMOVED_ON_REPLAY) properties.removeHeader(name);
  if (!failure.undelivered) Object.assign(properties.headers, addedOnReplay(failure));
  return new Message(message.body, properties);
}

/** Returns whether the message came straight to its queue, with its first exchange and key in its headers. */
export function restoreReplayed(properties: MessageProperties): boolean {
  const { headers } = properties;
  const { [ORIGINAL_EXCHANGE]: exchange = '', [ORIGINAL_ROUTING_KEY]: routingKey } = headers;
  if (properties.receivedExchange !== '' || headers[EXCEPTION_MESSAGE] !== undefined) return false;
  if (typeof exchange !== 'string' || typeof routingKey !== 'string') return false;
  properties.receivedExchange = exchange;
  properties.receivedRoutingKey = routingKey;
  properties.removeHeader(ORIGINAL_EXCHANGE).removeHeader(ORIGINAL_ROUTING_KEY);
  return true;
}
