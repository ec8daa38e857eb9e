import { messageOf } from '../errors.js';
import { Message, type MessageProperties } from '../message.js';

// Spring's names, and a stored format: parked messages wait in users' brokers under them.
export const EXCEPTION_MESSAGE = 'x-exception-message';
export const EXCEPTION_STACKTRACE = 'x-exception-stacktrace';
export const ORIGINAL_EXCHANGE = 'x-original-exchange';
export const ORIGINAL_ROUTING_KEY = 'x-original-routingKey';
export const ORIGINAL_QUEUE = 'x-original-queue';

/** Characters. All of a message's headers must fit in 64 KiB. */
export const FAILURE_TEXT_LENGTH = 4096;
const MAX_CAUSES = 5;

function stackOf(error: unknown): string {
  const stacks: string[] = [];
  for (let cause = error; cause instanceof Error && stacks.length < MAX_CAUSES; cause = cause.cause) {
    stacks.push(String(cause.stack));
  }
  return stacks.join('\nCaused by: ');
}

/** A copy of a received message that says how it failed and where it came from, and that cannot expire. */
export function withFailure(message: Message, error: unknown, textLength: number = FAILURE_TEXT_LENGTH): Message {
  const properties = message.properties.clone();
  const { headers } = properties;
  properties.expiration = undefined;
  properties.persistent = true;
  // The broker would route the copy to these keys as well.
  delete headers.CC;
  headers[EXCEPTION_MESSAGE] = messageOf(error).slice(0, textLength);
  headers[EXCEPTION_STACKTRACE] = stackOf(error).slice(0, textLength);
  headers[ORIGINAL_EXCHANGE] ??= properties.receivedExchange;
  headers[ORIGINAL_ROUTING_KEY] ??= properties.receivedRoutingKey;
  headers[ORIGINAL_QUEUE] = properties.consumerQueue;
  return new Message(message.body, properties);
}

/** A replay goes straight to the queue, so the first exchange and key ride along in their headers. */
export function withoutFailure(message: Message, exchange: string, routingKey: string): Message {
  const properties = message.properties.clone();
  for (const name of [EXCEPTION_MESSAGE, EXCEPTION_STACKTRACE, ORIGINAL_QUEUE, 'CC']) properties.removeHeader(name);
  properties.setHeader(ORIGINAL_EXCHANGE, exchange).setHeader(ORIGINAL_ROUTING_KEY, routingKey);
  return new Message(message.body, properties);
}

export function restoreReplayed(properties: MessageProperties): void {
  const { headers } = properties;
  const { [ORIGINAL_EXCHANGE]: exchange = '', [ORIGINAL_ROUTING_KEY]: routingKey } = headers;
  if (properties.receivedExchange !== '' || headers[EXCEPTION_MESSAGE] !== undefined) return;
  if (typeof exchange !== 'string' || typeof routingKey !== 'string') return;
  properties.receivedExchange = exchange;
  properties.receivedRoutingKey = routingKey;
  properties.removeHeader(ORIGINAL_EXCHANGE).removeHeader(ORIGINAL_ROUTING_KEY);
}
