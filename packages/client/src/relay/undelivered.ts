import { ORIGINAL_EXCHANGE, ORIGINAL_QUEUE, ORIGINAL_ROUTING_KEY, UNDELIVERED_HEADER } from '#conventions';
import { AmqpError, hasCode } from '../errors.js';
import { Message } from '../message.js';
import { asSent } from '../parking/arrival.js';
import { copyRecordOf } from '../parking/copy-record.js';
import { lastingCopyOf, withFailure } from '../parking/failure-headers.js';
import { describeDestination, UNROUTABLE } from '../sending/send-errors.js';
import type { DelayedMessage } from './delayed-message.js';

export function undeliveredError(delayed: DelayedMessage, refusal: unknown): AmqpError {
  let reason = delayed.exchange === '' ? 'there was no such queue' : 'it matched no binding';
  if (hasCode(refusal, 'NOT_FOUND')) reason = 'there was no such exchange';
  const message = `The delayed message to ${describeDestination(delayed)} fell due, and ${reason}.`;
  return new AmqpError(UNROUTABLE, message, { cause: refusal });
}

/** The message as a listener would have seen it. */
export function asArrived({ exchange, routingKey, message }: DelayedMessage): Message {
  const properties = message.properties.clone().removeHeader('BCC');
  properties.consumerQueue = exchange === '' ? routingKey : undefined;
  return asSent(new Message(message.body, properties));
}

/** The copy that is parked. A retry has failed on its queue, and goes back there. Any other goes to its exchange. */
export function parkedCopyOf(arrived: Message, error: unknown, user: string | undefined): Message {
  const copy = withFailure(lastingCopyOf(arrived, user), error);
  if (copyRecordOf(arrived).queue !== undefined) return copy;
  const { receivedExchange, receivedRoutingKey, headers } = arrived.properties;
  // It is parked through a fanout exchange, where further keys do no harm.
  if (headers.CC !== undefined) copy.properties.setHeader('CC', headers.CC);
  copy.properties
    .removeHeader(ORIGINAL_QUEUE)
    .setHeader(UNDELIVERED_HEADER, true)
    .setHeader(ORIGINAL_EXCHANGE, receivedExchange)
    .setHeader(ORIGINAL_ROUTING_KEY, receivedRoutingKey);
  return copy;
}
