import { setTimeout as sleep } from 'node:timers/promises';
import type { QueueInfo } from './channel.js';
import type { Connection } from './connection.js';

/**
 * RabbitMQ passes this many acks or nacks straight on to a quorum queue. It keeps more in the channel, passes them on
 * consumer by consumer in no order, and drops them at a close.
 */
export const ACKS_PASSED_AT_ONCE = 30;
const LOOK_EVERY = 5;
/** Others may be taking messages too, and then a count does not get that far. */
const LONGEST_STANDSTILL = 2000;

/** `undefined` if the broker does not say. */
function look(connection: Connection, queue: string): Promise<QueueInfo | undefined> {
  return connection.checkQueue(queue).catch(() => undefined);
}

async function awaitQueue(connection: Connection, queue: string, missing: (info: QueueInfo) => number): Promise<void> {
  let least = Number.POSITIVE_INFINITY;
  for (let movedAt = performance.now(); performance.now() - movedAt < LONGEST_STANDSTILL; await sleep(LOOK_EVERY)) {
    const info = await look(connection, queue);
    const count = info ? missing(info) : 0;
    if (count <= 0) return;
    if (count < least) [least, movedAt] = [count, performance.now()];
  }
}

/** A quorum queue counts each unacknowledged `basic.get` as a consumer. */
export async function countTakers(connection: Connection, queue: string): Promise<number | undefined> {
  return (await look(connection, queue))?.consumerCount;
}

/** Waits until a quorum queue has applied the acks that bring its count of takers down to `most`. */
export function awaitAcks(connection: Connection, queue: string, most: number): Promise<void> {
  return awaitQueue(connection, queue, ({ consumerCount }) => consumerCount - most);
}

/** Calls `requeue`, and waits until the queue has grown by `count`. */
export async function awaitReturns(
  connection: Connection,
  queue: string,
  count: number,
  requeue: () => unknown,
): Promise<void> {
  const before = (await look(connection, queue))?.messageCount ?? 0;
  await requeue();
  await awaitQueue(connection, queue, ({ messageCount }) => before + count - messageCount);
}
