import { type ManagementApi, path } from './management-api.js';

/**
 * Reading a message and putting it back leaves a classic queue as it was, but for a mark. A quorum queue counts it
 * toward the delivery limit, at which the message is dropped, and may move it to the back.
 */
export async function requireSafeToRequeue(api: ManagementApi, queue: string): Promise<void> {
  const { type } = await api.get<{ type: string }>(
    path`/queues/${api.vhost}/${queue}?columns=type`,
    api.describe('queue', queue),
  );
  if (type === 'classic') return;
  throw new Error(
    `'${queue}' is a ${type} queue, where looking at a message counts toward its delivery limit and may change the order. ` +
      'Add --requeue to look anyway.',
  );
}
