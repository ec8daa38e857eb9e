import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection.js';

/** RabbitMQ passes this many acks straight on to a quorum queue. It keeps more in the channel, and drops them at a close. */
export const ACKS_PASSED_AT_ONCE = 30;
const LOOK_EVERY = 5;
/** Others may be taking messages too, and then the count does not fall that far. */
const LONGEST_STANDSTILL = 2000;

/** `undefined` if the broker does not say. A quorum queue counts each unacknowledged `basic.get` as a consumer. */
export function countTakers(connection: Connection, queue: string): Promise<number | undefined> {
  return connection.pool
    .use((channel) => channel.checkQueue(queue))
    .then(
      ({ consumerCount }) => consumerCount,
      () => undefined,
    );
}

/** Waits until a quorum queue has applied the acks that bring its count of takers down to `most`. */
export async function awaitAcks(connection: Connection, queue: string, most: number): Promise<void> {
  let least = Number.POSITIVE_INFINITY;
  for (let movedAt = performance.now(); performance.now() - movedAt < LONGEST_STANDSTILL; await sleep(LOOK_EVERY)) {
    const count = (await countTakers(connection, queue)) ?? 0;
    if (count <= most) return;
    if (count < least) [least, movedAt] = [count, performance.now()];
  }
}
