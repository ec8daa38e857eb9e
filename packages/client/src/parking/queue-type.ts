import type { Connection } from '../connection/connection.js';
import { BrokerError } from '../errors.js';
import { ignore } from '../support/async.js';
import { Queue } from '../topology/queue.js';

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

/**
 * Whether a queue that exists is sure not to be auto-delete. A broker compares that flag before the arguments, so a
 * declaration that fails on one of those says as much as one that succeeds.
 */
export async function outlastsConsumers(connection: Connection, queue: string): Promise<boolean> {
  const channel = await connection.openChannel();
  try {
    await channel.declareQueue(new Queue(queue));
    return true;
  } catch (error) {
    return error instanceof BrokerError && /^[^']*inequivalent arg 'x-/.test(error.message);
  } finally {
    await channel.close();
  }
}
