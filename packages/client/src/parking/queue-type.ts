import type { Connection } from '../connection/connection.js';
import { BrokerError } from '../errors.js';
import { ignore } from '../support/async.js';

/**
 * Whether a queue is a quorum queue, whoever declared it and whatever its vhost's default is. AMQP has no way to ask.
 * But a broker names the type when it refuses an argument that only a stream takes, and that needs no more than read
 * permission and touches no message.
 */
export async function isQuorumQueue(connection: Connection, queue: string): Promise<boolean> {
  const channel = await connection.openChannel();
  try {
    await channel.prefetch(1);
    await channel.consume(queue, { arguments: { 'x-stream-offset': 'next' } }, ignore);
    return false;
  } catch (error) {
    if (!(error instanceof BrokerError) || error.replyCode !== 406) throw error;
    // The broker cuts a long text short, and quorum is the safer guess.
    return !error.message.endsWith('rabbit_classic_queue');
  } finally {
    await channel.close();
  }
}
