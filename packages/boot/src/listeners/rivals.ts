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
 * take each other's. They become one consumer that chooses the handler by the key.
 */
export function mergeRivals(bound: readonly BoundListener[], plan: ConnectionPlan): SharedEndpoint[] {
  const byQueue = new Map<string, BoundListener[]>();
  for (const each of bound)
    for (const queue of new Set(each.listener.bindings.map((binding) => binding.destination)))
      byQueue.set(queue, [...(byQueue.get(queue) ?? []), each]);
  const shared = new Map(bound.map(({ listener, endpoint }) => [endpoint, [listener.id]]));
  for (const [queue, sharing] of byQueue) {
    const routes = sharing.map(
      ({ listener }) => new Set(listener.bindings.filter((each) => each.destination === queue)),
    );
    if (routes.every((each) => isDeepStrictEqual(each, routes[0]))) continue;
    for (const { endpoint } of sharing) shared.delete(endpoint);
    shared.set(
      merge(queue, sharing, plan),
      sharing.map(({ listener }) => listener.id),
    );
  }
  return [...shared].map(([endpoint, ids]) => ({ endpoint, ids }));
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
    listener.bindings.every(routesByKey) &&
    isDeepStrictEqual(settingsOf(endpoint), settingsOf(first));
  if (!rivals.every(canMerge))
    throw new InvalidListenerError(
      `${rivals.map(({ listener }) => listener.site).join(' and ')} bind the queue '${queue}' differently, and would take ` +
        "each other's messages. Give each its own queue or, on a direct or topic exchange, the same options and no other queue.",
    );
  const handlers = rivals.flatMap(({ listener, endpoint }) => {
    const keys = [...new Set(listener.bindings.map((binding) => binding.routingKey))];
    return endpoint.handlers.flatMap((handler) =>
      handler.routingKey !== undefined || handler.isDefault
        ? handler
        : keys.map((routingKey) => ({ ...handler, routingKey })),
    );
  });
  return { ...first, handlers };
}
