import { isGuilty } from './messages.js';
import { DEAD_EXCHANGE, QUEUE } from './queue.js';

export const policy = {
  generate(dice, { queue, messages, timing }) {
    const definition = {};
    const limit = dice.pick([2, 3, 4, 5, 5, 10]);
    if (dice.has('delivery-limit', 45) && queue.type === 'quorum') definition['delivery-limit'] = limit;
    const length = Math.ceil(messages.list.length * dice.pick([0.5, 1, 2]));
    if (dice.has('max-length', 15)) {
      // The limit may hold for the parking queue too, and nothing can settle once that is full.
      definition['max-length'] = Math.max(length, 10 + 2 * messages.list.filter(isGuilty).length);
      Object.assign(definition, { overflow: 'reject-publish' });
    }
    if (queue.deadLetters?.setBy === 'policy') definition['dead-letter-exchange'] = DEAD_EXCHANGE;
    if (timing.setBy === 'policy') definition['consumer-timeout'] = timing.ackTimeout;
    const pattern = dice.has('wide-policy', 40) ? `^${QUEUE}` : `^${QUEUE}$`;
    return Object.keys(definition).length > 0 ? { pattern, definition, 'apply-to': 'queues' } : undefined;
  },

  describe: (made) => (made ? `${JSON.stringify(made.definition)} for ${made.pattern}` : 'none'),
};

/** How often a message may come back before the broker drops it. */
export function deliveryLimitOf({ queue, policy }): number {
  return queue.type === 'quorum' ? (policy?.definition['delivery-limit'] ?? 20) : Number.POSITIVE_INFINITY;
}
