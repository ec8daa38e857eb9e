import { type Message, removeReturnCounts } from '../message.js';
import { asSent } from './arrival.js';
import { copyOf, copyRecordOf, snapshotOf, tables } from './copy-record.js';

/**
 * A copy that takes a message's place in `queue`, with its history. The message is as the broker delivered it, from
 * that queue or from the one that stands in for it. Send the copy with its `receivedRoutingKey`, through a fanout
 * exchange under `MOVE_PREFIX`, and as a user who may impersonate.
 */
export function movedCopyOf(delivered: Message, queue: string): Message {
  const message = snapshotOf(delivered);
  const { properties } = message;
  properties.consumerQueue = queue;
  asSent(message);
  const { headers, receivedExchange: exchange, receivedRoutingKey: routingKey, retryCount } = properties;
  const deaths = tables(headers['x-death']);
  const copy = copyOf(message, properties.receivedUserId, {
    ...copyRecordOf(message),
    ...{ queue, exchange, routingKey, attempts: retryCount || undefined, delay: properties.receivedDelay },
    deaths: deaths.length > 0 ? deaths : undefined,
  });
  // A fanout exchange makes no further copies for these keys, and dead-lettering still goes by them.
  if (headers.CC !== undefined) copy.properties.setHeader('CC', headers.CC);
  removeReturnCounts(copy.properties);
  return copy;
}
