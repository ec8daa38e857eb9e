import type { Connection } from '../../connection/connection.js';
import { BrokerError } from '../../errors.js';

/** A user may be allowed to consume from a queue and not to ask about it. Then there may well be one. */
export async function hasBacklog(connection: Connection, queue: string): Promise<boolean> {
  try {
    const info = await connection.pool.use((channel) => channel.checkQueue(queue));
    return info.messageCount > 0;
  } catch (error) {
    return error instanceof BrokerError;
  }
}
