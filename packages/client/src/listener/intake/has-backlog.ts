import type { Connection } from '../../connection/connection.js';
import { BrokerError } from '../../errors.js';

/** Resolves to `undefined` if the broker does not say: a user may be allowed to consume from a queue and not to ask. */
export async function hasBacklog(connection: Connection, queue: string): Promise<boolean | undefined> {
  try {
    const info = await connection.checkQueue(queue);
    return info.messageCount > 0;
  } catch (error) {
    return error instanceof BrokerError ? undefined : false;
  }
}
