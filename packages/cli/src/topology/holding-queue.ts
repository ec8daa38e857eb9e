import { Queue } from '#client';
import type { BrokerState, ListedQueue } from './broker-state.js';
import { moveNamesOf } from './names.js';
import { rulesOf } from './policies.js';

/** Without any limit, a returned message may lose its place. */
const RETURNS_ALLOWED = 1_000_000;

/** Where the messages of `old` wait while it becomes `next`. */
export function holdingQueueFor(old: ListedQueue, next: ListedQueue, state: BrokerState): Queue {
  // A message whose own expiration runs out there goes where it would have gone.
  const { deadLetterExchange, deadLetterRoutingKey } = rulesOf(old, state);
  const replicated = old.type === 'quorum' && next.type === 'quorum';
  return new Queue(moveNamesOf(old.name).holding, {
    ...(replicated ? { quorum: true, deliveryLimit: RETURNS_ALLOWED } : { arguments: { 'x-queue-type': 'classic' } }),
    ...(deadLetterExchange !== undefined && { deadLetterExchange, deadLetterRoutingKey }),
    // For a policy that limits every queue.
    overflow: 'reject-publish',
  });
}
