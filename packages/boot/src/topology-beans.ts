import {
  Binding,
  type Declarable,
  Declarables,
  Exchange,
  ExchangeBuilder,
  HeadersConfigurer,
  Queue,
  QueueBuilder,
  RoutingKeyConfigurer,
} from '#client';
import { ContextError, type Definition, isSubclass } from '#context';

const TOPOLOGY_TYPES = [Queue, Exchange, Binding, Declarables];

/** Each builder, with the call that finishes it. */
const BUILDERS = [
  [QueueBuilder, '.build()'],
  [ExchangeBuilder, '.build()'],
  [RoutingKeyConfigurer, ".with('key')"],
  [HeadersConfigurer, '.whereAll(headers).match()'],
] as const;

/** Whether a bean is topology, or may turn out to be. */
export function mayBeTopology({ type }: Definition): boolean {
  return !type || type === Array || TOPOLOGY_TYPES.some((base) => isSubclass(type, base as never));
}

export function declarablesIn(value: unknown, bean: Definition): readonly Declarable[] {
  if (value instanceof Queue || value instanceof Exchange || value instanceof Binding) return [value];
  if (value instanceof Declarables) return value.declarables;
  if (Array.isArray(value)) return value.flatMap((item) => (Array.isArray(item) ? [] : declarablesIn(item, bean)));
  const [, ending] = BUILDERS.find(([builder]) => value instanceof builder) ?? [];
  if (!ending) return [];
  throw new ContextError(
    'INVALID_COMPONENT',
    `${bean.label} gives an unfinished builder, which declares nothing. End it with ${ending}.`,
  );
}
