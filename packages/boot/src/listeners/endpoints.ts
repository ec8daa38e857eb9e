import type { Handler, ListenerDefaults, ListenerEndpoint, ListenerStage, Message } from '#client';
import { ContextError, type Token } from '#context';
import { sagaHandlers } from '../database/saga.js';
import type { Finish, UnboundHandler } from '../outer-container.js';
import type { HandlerMethod } from './handlers.js';
import { type ListenerLookup, requireBean } from './lookup.js';
import type { ConnectionPlan, PlannedListener } from './planner.js';

export interface BoundListener {
  readonly listener: PlannedListener;
  readonly endpoint: ListenerEndpoint;
}

type Bind = (handler: UnboundHandler, instance: object) => Handler;
type Methods = Record<PropertyKey, (...values: unknown[]) => unknown>;

const asItIs: Finish = (returned: unknown): unknown => returned;

/** Joins a connection's listeners to their objects, and to the beans that their options name. */
export function bindListeners(plan: ConnectionPlan, lookup: ListenerLookup, bind: Bind = bindTo): BoundListener[] {
  const bound = plan.listeners.map((listener) => ({ listener, endpoint: toEndpoint(listener, lookup, bind) }));
  // A stub that has none of the handlers does not listen.
  return bound.filter(({ endpoint }) => endpoint.handlers.length > 0);
}

function toEndpoint(
  { id, site, queues, methods, options, instance, saga, job }: PlannedListener,
  lookup: ListenerLookup,
  bind: Bind,
): ListenerEndpoint {
  const { queuesToDeclare: _declared, bindings: _bindings, connection, ...rest } = options;
  const target = instance() as Methods;
  const present = methods.filter(({ member }) => typeof target[member] === 'function');
  const unbound =
    saga && present.length > 0
      ? sagaHandlers({ spec: saga, methods: present, queue: queues[0] as string, connection }, lookup)
      : present.map((method) => toUnbound(method, job ? 'tick' : 'message'));
  const handlers = unbound.map((handler) => bind(handler, target));
  const strategy = <T>(given: T | Token<T> | undefined, option: string): T | undefined => {
    if (given === undefined || typeof given === 'object') return given as T | undefined;
    try {
      return requireBean(lookup, given as Token<T>) as T;
    } catch (error) {
      if (!(error instanceof ContextError)) throw error;
      throw new ContextError(error.code, `${site}, ${option}: ${error.message}`);
    }
  };
  const errorHandler = strategy(options.errorHandler, 'errorHandler');
  const recoverer = strategy(options.recoverer, 'recoverer');
  // The client refuses what is no list.
  const { stages: given } = options;
  const stages = (Array.isArray(given) ? given.map((stage) => strategy(stage, 'stages')) : given) as ListenerStage[];
  // The client reads numbers, durations and flags from text.
  return { ...(rest as ListenerDefaults), id, queues, handlers, errorHandler, recoverer, stages };
}

function toUnbound({ pickers, ...method }: HandlerMethod, kind: UnboundHandler['kind']): UnboundHandler {
  const { member } = method;
  const pick = (value: unknown, index: number): unknown => {
    const picker = pickers.get(index);
    if (!picker) return value;
    return Array.isArray(value) ? value.map(picker) : picker(value as Message);
  };
  // Looked up on each call, so that a spy that a test installs later is seen.
  const callOn = (instance: object, values: unknown[], finish: Finish): unknown =>
    finish((instance as Methods)[member]?.(...(pickers.size === 0 ? values : values.map(pick))));
  return { ...method, kind, callOn };
}

function bindTo({ callOn, ...handler }: UnboundHandler, instance: object): Handler {
  return { ...handler, invoke: (...values: unknown[]): unknown => callOn(instance, values, asItIs) };
}
