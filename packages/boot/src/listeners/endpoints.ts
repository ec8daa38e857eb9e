import { isDeepStrictEqual } from 'node:util';
import {
  type Binding,
  Exchange,
  type Handler,
  type ListenerDefaults,
  type ListenerEndpoint,
  type Message,
} from '#client';
import { type ApplicationContext, ContextError, type Token } from '#context';
import type { ConnectionPlan, PlannedListener } from '../blueprint.js';
import { InvalidListenerError } from '../errors.js';
import type { HandlerMethod } from './handlers.js';

/** An endpoint, and the ids of all the listeners that it serves. */
export interface Endpoint extends ListenerEndpoint {
  ids: string[];
}

type Strategies = Pick<ListenerDefaults, 'errorHandler' | 'recoverer'>;

type Methods = Record<PropertyKey, (...values: unknown[]) => unknown>;

interface Part {
  listener: PlannedListener;
  endpoint: Endpoint;
}

/** Joins a connection's listeners to their started beans. `defaults` is told which strategy beans they name. */
export function toEndpoints(
  plan: ConnectionPlan,
  context: ApplicationContext,
  defaults: (named: ReadonlySet<unknown>) => Strategies,
): Endpoint[] {
  const parts = plan.listeners
    .map((listener) => ({ listener, endpoint: toEndpoint(listener, context) }))
    // A stub that has none of the handlers does not listen.
    .filter(({ endpoint }) => endpoint.handlers.length > 0);
  const fallback = defaults(new Set(parts.flatMap(({ endpoint }) => [endpoint.errorHandler, endpoint.recoverer])));
  for (const { endpoint } of parts) {
    endpoint.errorHandler ??= fallback.errorHandler;
    endpoint.recoverer ??= fallback.recoverer;
  }
  return mergeRivals(parts, plan);
}

function toEndpoint(
  { id, site, queues, methods, options, bean }: PlannedListener,
  context: ApplicationContext,
): Endpoint {
  const { queuesToDeclare: _declared, bindings: _bindings, connection: _connection, ...rest } = options;
  const instance = context.started.get(bean) as Methods;
  const handlers = methods
    .filter(({ member }) => typeof instance[member] === 'function')
    .map((method) => toHandler(method, instance));
  const strategy = <T>(given: T | Token<T> | undefined, option: string): T | undefined => {
    if (given === undefined || typeof given === 'object') return given as T | undefined;
    try {
      return context.get(given as Token<T>);
    } catch (error) {
      if (!(error instanceof ContextError)) throw error;
      throw new ContextError(error.code, `${site}, ${option}: ${error.message}`);
    }
  };
  const errorHandler = strategy(options.errorHandler, 'errorHandler');
  const recoverer = strategy(options.recoverer, 'recoverer');
  // The client reads numbers, durations and flags from text.
  return { ...(rest as ListenerDefaults), id, ids: [id], queues, handlers, errorHandler, recoverer };
}

function toHandler({ member, pickers, ...method }: HandlerMethod, instance: Methods): Handler {
  // Looked up on each call, so that a spy that a test installs later is seen.
  const call = (...values: unknown[]): unknown => instance[member]?.(...values);
  const pick = (value: unknown, index: number): unknown => {
    const picker = pickers.get(index);
    if (!picker) return value;
    return Array.isArray(value) ? value.map(picker) : picker(value as Message);
  };
  return { ...method, invoke: pickers.size === 0 ? call : (...values) => call(...values.map(pick)) };
}

/**
 * Listeners that bind one queue with different keys mean to get different messages, but as two consumers they would
 * take each other's. They become one consumer that chooses the handler by the key.
 */
function mergeRivals(parts: readonly Part[], plan: ConnectionPlan): Endpoint[] {
  const byQueue = new Map<string, Part[]>();
  for (const part of parts)
    for (const queue of new Set(part.listener.bindings.map((binding) => binding.destination)))
      byQueue.set(queue, [...(byQueue.get(queue) ?? []), part]);
  const endpoints = new Set(parts.map((part) => part.endpoint));
  for (const [queue, sharing] of byQueue) {
    const routes = sharing.map(
      ({ listener }) => new Set(listener.bindings.filter((each) => each.destination === queue)),
    );
    if (routes.every((each) => isDeepStrictEqual(each, routes[0]))) continue;
    for (const { endpoint } of sharing) endpoints.delete(endpoint);
    endpoints.add(merge(queue, sharing, plan));
  }
  return [...endpoints];
}

function merge(queue: string, rivals: readonly Part[], plan: ConnectionPlan): Endpoint {
  const { endpoint: first } = rivals[0] as Part;
  const settingsOf = ({ id: _id, ids: _ids, handlers: _handlers, ...settings }: Endpoint): object => settings;
  const routesByKey = ({ exchange }: Binding): boolean => {
    const known = plan.declarables.find((each) => each instanceof Exchange && each.name === exchange);
    return /^(direct|topic)$/.test((known as Exchange | undefined)?.type ?? exchange.replace('amq.', ''));
  };
  const canMerge = ({ listener, endpoint }: Part): boolean =>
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
  return { ...first, ids: rivals.map(({ listener }) => listener.id), handlers };
}
