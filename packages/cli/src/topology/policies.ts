import { DEFAULT_DELIVERY_LIMIT } from '#client';
import { patternMatches } from '#conventions';
import type { BrokerState, JsonTable, ListedExchange, ListedQueue, Policy } from './broker-state.js';

/** What a queue's arguments and policies come to together. A limit that none sets is `Infinity`. */
export interface QueueRules {
  readonly ttl: number;
  readonly expires: number;
  readonly maxLength: number;
  readonly maxBytes: number;
  readonly overflow: string;
  readonly deliveryLimit: number;
  readonly deadLetterExchange: string | undefined;
  readonly deadLetterRoutingKey: string | undefined;
}

/** The definitions of highest priority. A broker chooses among several by chance. */
function inForce(policies: readonly Policy[], targets: readonly string[], name: string): JsonTable[] {
  const matching = policies.filter(
    (policy) => targets.includes(policy['apply-to']) && patternMatches(policy.pattern, name),
  );
  const highest = Math.max(...matching.map(({ priority }) => Number(priority)));
  return matching.filter(({ priority }) => Number(priority) === highest).map(({ definition }) => definition);
}

const firstText = (values: unknown[]): string | undefined => values.find((value) => typeof value === 'string');

export function rulesOf(queue: ListedQueue, state: BrokerState): QueueRules {
  const targets = ['all', 'queues', `${queue.type}_queues`];
  const definitions = [state.operatorPolicies, state.policies].flatMap((all) => inForce(all, targets, queue.name));
  const given = (key: string): unknown[] =>
    [queue.arguments[`x-${key}`], ...definitions.map((each) => each[key])].filter((value) => value !== undefined);
  const lowest = (key: string, otherwise: number = Infinity): number => {
    const numbers = given(key).map(Number);
    return numbers.length === 0 ? otherwise : Math.min(...numbers.filter((value) => value >= 0));
  };
  const quorum = queue.type === 'quorum';
  return {
    ttl: lowest('message-ttl'),
    expires: lowest('expires'),
    maxLength: lowest('max-length'),
    maxBytes: lowest('max-length-bytes'),
    // On a quorum queue, a policy's overflow beats the argument.
    overflow: firstText(quorum ? given('overflow').reverse() : given('overflow')) ?? 'drop-head',
    deliveryLimit: quorum ? lowest('delivery-limit', DEFAULT_DELIVERY_LIMIT) : Infinity,
    deadLetterExchange: firstText(given('dead-letter-exchange')),
    deadLetterRoutingKey: firstText(given('dead-letter-routing-key')),
  };
}

export function alternateOf(exchange: ListedExchange, state: BrokerState): string | undefined {
  const tables = [exchange.arguments, ...inForce(state.policies, ['all', 'exchanges'], exchange.name)];
  return firstText(tables.map((table) => table['alternate-exchange']));
}
