import type { Declarable, ListenerEndpoint } from '#client';
import { classOf, isClass } from '#context';
import { InvalidListenerError, toAmqpError } from '../errors.js';
import { DEFAULT_CONNECTION } from '../options.js';
import { discoverListeners, type ListenerSpec } from './discovery.js';
import { bindListeners } from './endpoints.js';
import type { ListenerLookup } from './lookup.js';
import { ListenerPlanner } from './planner.js';
import { mergeRivals } from './rivals.js';

export interface EndpointLookup extends Omit<ListenerLookup, 'outer'> {
  /** What you declare on a connection yourself. A bare name that is among these is not declared again. Default: none. */
  declared?(connection: string): readonly Declarable[];
}

/** The listeners that belong on one connection. */
export interface ConnectionEndpoints {
  /** The name that `@OnConnection` or the option `connection` gives, or else `'default'`. */
  readonly connection: string;
  /** What the listeners' options declare. Give it to `RabbitAdmin.initialize` before they start. */
  readonly topology: Declarable[];
  /** Each is the argument for one `ListenerContainer`. */
  readonly endpoints: ListenerEndpoint[];
}

/**
 * Reads the `@RabbitListener` decorators of objects that you or another container made, and starts nothing. Give all
 * the objects in one call, so that ids are unique and listeners that share a queue are checked against each other.
 *
 * @example
 * for (const { topology, endpoints } of endpointsOf(new Billing())) {
 *   await new RabbitAdmin(connections).initialize(topology);
 *   for (const endpoint of endpoints) await new ListenerContainer(connections, endpoint).start();
 * }
 */
export function endpointsOf(instances: object | readonly object[], lookup: EndpointLookup = {}): ConnectionEndpoints[] {
  try {
    const found = [...new Set<unknown>([instances].flat())].flatMap((instance) =>
      specsOf(instance, lookup).map((spec) => ({ spec, instance })),
    );
    const connections = new Set(found.map(({ spec }) => spec.options.connection ?? DEFAULT_CONNECTION));
    const planner = new ListenerPlanner(connections, lookup);
    const declared = new Map([...connections].map((name) => [name, lookup.declared?.(name) ?? []]));
    for (const [name, plan] of planner.plans) plan.declarables.push(...(declared.get(name) ?? []));
    for (const { spec, instance } of found) planner.add(spec, () => instance);
    planner.declareInlineTopology();
    return [...planner.plans].map(([connection, plan]) => ({
      connection,
      topology: plan.declarables.slice(declared.get(connection)?.length),
      endpoints: mergeRivals(bindListeners(plan, lookup), plan).map(({ endpoint }) => endpoint),
    }));
  } catch (error) {
    throw toAmqpError(error);
  }
}

function specsOf(instance: unknown, lookup: ListenerLookup): ListenerSpec[] {
  if (isClass(instance))
    throw new InvalidListenerError(`endpointsOf takes objects, and ${instance.name} is a class. Give it an instance.`);
  const type = classOf(instance);
  return type ? discoverListeners(type, lookup) : [];
}
