import { anyThat } from './messages.js';

export const UNBOUND_KEY = 'order.mislaid';
export const DELAY_PREFIX = 'springhare.delay.';
/** How long the broker waits for an application, before it passes a due message on by itself. */
export const GRACE = 5000;

const WAITING = '^springhare\\.delay\\.(wait|fixed|due)\\.';
const ALL = '^springhare\\.';
const POLICIES = {
  'a length limit': [ALL, { 'max-length': 8_000_000, overflow: 'reject-publish' }],
  'a dead-letter exchange': [ALL, { 'dead-letter-exchange': 'amq.fanout' }],
  'a delivery limit': [ALL, { 'delivery-limit': 2 }],
  'a short TTL': [WAITING, { 'message-ttl': 400 }],
};

export const delays = {
  generate(dice, { realTime, messages, queue, policy }) {
    // In real time, RabbitMQ's three minutes between two offers to a full queue are too long to wait for.
    if (!dice.has('delays', 35) || (realTime && policy?.definition['max-length'])) return undefined;
    const operator = dice.has('delay-policy', 50) ? dice.pick(Object.keys(POLICIES)) : undefined;
    const isBrief = realTime || operator === 'a short TTL' || anyThat(messages, 'requeues');
    const choices = [0, 1, 200, 1100, 2500, ...(isBrief ? [] : [45_000, 3_700_000])];
    const fixed = dice.percent(30) ? dice.pick(choices.slice(1)) : undefined;
    const of = messages.list.map(() => fixed ?? dice.pick(choices));
    const mayBeUnbound = ({ id, behaviour }) => of[id] > 0 && behaviour === 'succeeds';
    const unbound = dice.has('unbound', 50) ? messages.list.filter((it) => mayBeUnbound(it) && dice.percent(15)) : [];
    return {
      of,
      longest: Math.max(...of),
      unbound: unbound.map(({ id }) => id),
      operator,
      inExchange: dice.has('delayed-exchange', 25) && !queue.foreign,
      /** For this long after the backlog has been sent, no application runs. */
      absence: dice.has('absence', 35) ? dice.pick([300, 2500, 7500]) : 0,
    };
  },

  describe: (made) =>
    made
      ? [
          `up to ${made.longest} ms${made.inExchange ? ', to a delayed exchange' : ''}`,
          made.unbound.length > 0 && `unbound: #${made.unbound.slice(0, 8).join(' #')}`,
          made.operator && `their queues have a policy of ${made.operator}`,
          made.absence > 0 && `nothing runs for the first ${made.absence} ms`,
        ]
          .filter(Boolean)
          .join('; ')
      : 'none',
};

/** By name. */
export function policiesOf({ policy, delays: made }): Record<string, object> {
  const [pattern, definition] = POLICIES[made?.operator] ?? [];
  return {
    ...(policy && { operator: policy }),
    ...(pattern && { delays: { pattern, definition, 'apply-to': 'queues' } }),
  };
}

export const isUnbound = (situation, { id }): boolean => situation.delays?.unbound.includes(id) ?? false;

/** How long a message may wait in the broker for its time, and then for an application. */
export const longestDelay = ({ delays: made }): number => (made ? made.longest + GRACE : 0);
