import { isDeepStrictEqual } from 'node:util';
import { type Binding, Exchange, type ListenerEndpoint } from '#client';
import { InvalidListenerError } from '../errors.js';
import type { BoundListener } from './endpoints.js';
import type { ConnectionPlan } from './planner.js';

/** An endpoint, and the ids of all the listeners that it serves. */
export interface SharedEndpoint {
  readonly endpoint: ListenerEndpoint;
  readonly ids: readonly string[];
}

/**
 * Listeners that bind one queue with different keys mean to get different messages, but as two consumers they would
 * take each other's. So would those with different contracts or patterns. They become one consumer that chooses the handler.
 */
export function mergeRivals(bound: readonly BoundListener[], plan: ConnectionPlan): SharedEndpoint[] {
  const byQueue = new Map<string, BoundListener[]>();
  const withKinds = new Set(bound.flatMap((each) => (kindsOf(each).size > 0 ? each.listener.queues : [])));
  for (const each of bound) {
    const { queues, bindings } = each.listener;
    for (const queue of queues)
      if (withKinds.has(queue) || bindings.some((binding) => binding.destination === queue))
        byQueue.set(queue, [...(byQueue.get(queue) ?? []), each]);
  }
  const shared = new Map(bound.map(({ listener, endpoint }) => [endpoint, [listener.id]]));
  for (const [queue, sharing] of byQueue) {
    const routes = sharing.map((each) => [
      new Set(each.listener.bindings.filter((binding) => binding.destination === queue)),
      kindsOf(each),
    ]);
    // Nest calls every handler of an event's pattern, so two that are alike must not silently share its messages.
    const hasPatterns =
      sharing.length > 1 && sharing.some(({ listener }) => listener.methods.some((each) => each.hasPattern));
    if (!hasPatterns && routes.every((each) => isDeepStrictEqual(each, routes[0]))) continue;
    for (const { endpoint } of sharing) shared.delete(endpoint);
    shared.set(
      merge(queue, sharing, plan),
      sharing.map(({ listener }) => listener.id),
    );
  }
  return [...shared].map(([endpoint, ids]) => ({ endpoint, ids }));
}

/** The contracts that a listener takes, and the patterns of Nest's transport. */
function kindsOf({ endpoint: { handlers, envelope } }: BoundListener): Set<string> {
  return new Set(handlers.flatMap(({ contract, routingKey }) => contract?.name ?? (envelope && routingKey) ?? []));
}

function merge(queue: string, rivals: readonly BoundListener[], plan: ConnectionPlan): ListenerEndpoint {
  const { endpoint: first } = rivals[0] as BoundListener;
  const settingsOf = ({ id: _id, handlers: _handlers, ...settings }: ListenerEndpoint): object => settings;
  const routesByKey = ({ exchange }: Binding): boolean => {
    const known = plan.declarables.find((each) => each instanceof Exchange && each.name === exchange);
    return /^(direct|topic)$/.test((known as Exchange | undefined)?.type ?? exchange.replace('amq.', ''));
  };
  const canMerge = ({ listener, endpoint }: BoundListener): boolean =>
    listener.queues.length === 1 &&
    (listener.bindings.every(routesByKey) || endpoint.handlers.every(({ contract }) => contract)) &&
    isDeepStrictEqual(settingsOf(endpoint), settingsOf(first));
  if (!rivals.every(canMerge))
    throw new InvalidListenerError(
      `${rivals.map(({ listener }) => listener.site).join(' and ')} want different messages from the queue '${queue}', and would take ` +
        "each other's. Give each its own queue or, on a direct or topic exchange, the same options and no other queue.",
    );
  const handlers = rivals.flatMap(({ listener, endpoint }) => {
    const keys = [...new Set(listener.bindings.map((binding) => binding.routingKey))];
    return endpoint.handlers.flatMap((handler) =>
      handler.routingKey !== undefined || handler.isDefault || handler.contract || keys.length === 0
        ? handler
        : keys.map((routingKey) => ({ ...handler, routingKey })),
    );
  });
  return { ...first, handlers };
}
