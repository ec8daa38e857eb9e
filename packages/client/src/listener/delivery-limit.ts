import { AmqpError } from '../errors.js';
import { DELIVERY_COUNT_HEADER, headerNumber, type Message } from '../message.js';
import type { TopologyRegistry } from '../topology/registry.js';

/** From RabbitMQ 4.0, a quorum queue drops a message that comes back more often, unless it was told otherwise. */
const DEFAULT_LIMIT = 20;
/** Parking can be cut short too, and so gets more than one chance. */
const MARGIN = 2;

function returnsOf({ properties }: Message): number {
  return properties.redelivered ? headerNumber(properties.headers[DELIVERY_COUNT_HEADER]) : 0;
}

function declaredLimit(message: Message, topology: TopologyRegistry): number | undefined {
  const limit = topology.queue(message.properties.consumerQueue as string)?.arguments['x-delivery-limit'];
  return limit === undefined ? undefined : Number(limit);
}

/** Whether the queue would drop the message if it were handed back once more. */
export function isLastDelivery(message: Message, topology: TopologyRegistry): boolean {
  const limit = declaredLimit(message, topology) ?? DEFAULT_LIMIT;
  return limit >= 0 && returnsOf(message) >= limit;
}

/** A consumer that keeps crashing would otherwise cost every message that it had prefetched. */
export function refuseNearDefaultLimit(message: Message, topology: TopologyRegistry): void {
  const returns = returnsOf(message);
  if (returns < DEFAULT_LIMIT - MARGIN || declaredLimit(message, topology) !== undefined) return;
  throw new AmqpError(
    'DELIVERY_LIMIT',
    `The message has come back to its quorum queue ${returns} times, and RabbitMQ would drop it after ${DEFAULT_LIMIT}.`,
  );
}
