import { type ManagementApi, path } from './management-api.js';

/**
 * Reading a message and putting it back leaves a classic queue as it was, but for a mark. A quorum queue would count it
 * toward the delivery limit, so there each message is replaced by a copy, which its other consumers can tell.
 */
export async function requireSafeToRequeue(api: ManagementApi, queue: string): Promise<void> {
  const { type } = await api.get<{ type: string }>(
    path`/queues/${api.vhost}/${queue}?columns=type`,
    api.describe('queue', queue),
  );
  if (type === 'classic') return;
  throw new Error(
    `'${queue}' is a ${type} queue, where a message that is looked at may have to be replaced by a copy at the back. ` +
      'Add --requeue to look anyway.',
  );
}
