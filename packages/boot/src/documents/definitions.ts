import {
  addressesOf,
  Binding,
  DELAYED_TYPE,
  DELAYED_TYPE_ARGUMENT,
  type Declarable,
  DelayTopology,
  Exchange,
  optionKinds,
  parkingQueue,
  parkingQueueName,
  Queue,
} from '#client';
import { headerToJson, stringifyExactJson } from '#conventions';
import type { Description } from './describe.js';

export interface DefinitionsOptions {
  /** Default: the application's. */
  vhost?: string;
  /** The broker has the `x-delayed-message` type, so delayed exchanges get it. Default: false. */
  delayedPlugin?: boolean;
  /** Lets every exchange and queue take delayed messages, not only those known to. Default: false. */
  delays?: boolean;
}

/** What can be declared on an application's behalf. */
export interface LastingTopology {
  readonly own: readonly Declarable[];
  /** Parking queues and the delay ladder, which an application that may declare makes when it needs them. */
  readonly supporting: readonly Declarable[];
}

export function lastingTopologyOf(description: Description, options: DefinitionsOptions = {}): LastingTopology {
  const own = withoutTemporary(description.declarables);
  return {
    own: own.filter((each) => !isBuiltIn(each)),
    supporting: [...parkingQueues(description), ...ladder(description, own, options)],
  };
}

function isBuiltIn(declarable: Declarable): boolean {
  if (declarable instanceof Binding) return declarable.exchange === '';
  return declarable instanceof Exchange && /^(amq\.|$)/.test(declarable.name);
}

/**
 * RabbitMQ's `definitions.json` for an application's topology, with its parking queues and delay ladder. Write it with
 * `stringifyExactJson`.
 */
export function toDefinitions(description: Description, options: DefinitionsOptions = {}): object {
  const vhost = options.vhost ?? addressesOf(description.settings)[0]?.virtualHost;
  const { own, supporting } = lastingTopologyOf(description, options);
  const all = [...own, ...supporting];
  const exchanges = all.filter((each) => each instanceof Exchange);
  const bindings = all.filter((each) => each instanceof Binding);
  const common = ({ name, durable, autoDelete, arguments: args }: Queue | Exchange): object => ({
    name,
    vhost,
    durable,
    auto_delete: autoDelete,
    arguments: headerToJson(args),
  });
  return {
    vhosts: [{ name: vhost }],
    exchanges: firstOfEach(exchanges, ({ name }) => name).map((exchange) => ({
      ...common(exchange),
      type: exchange.type,
      internal: exchange.internal,
      ...(exchange.delayed && options.delayedPlugin
        ? {
            type: DELAYED_TYPE,
            arguments: headerToJson({ ...exchange.arguments, [DELAYED_TYPE_ARGUMENT]: exchange.type }),
          }
        : {}),
    })),
    queues: firstOfEach(
      all.filter((each) => each instanceof Queue),
      ({ name }) => name,
    ).map(common),
    bindings: firstOfEach(bindings, (binding) => stringifyExactJson(binding)).map((binding) => ({
      source: binding.exchange,
      vhost,
      destination: binding.destination,
      destination_type: binding.destinationType,
      routing_key: binding.routingKey,
      arguments: headerToJson(binding.arguments),
    })),
  };
}

/** An exclusive queue belongs to a connection, so only the running application can declare it. */
function withoutTemporary(declarables: readonly Declarable[]): Declarable[] {
  const exclusive = new Set(declarables.flatMap((each) => (each instanceof Queue && each.exclusive ? each.name : [])));
  return declarables.filter((each) => {
    if (each instanceof Binding) return each.destinationType !== 'queue' || !exclusive.has(each.destination);
    return !(each instanceof Queue && each.exclusive);
  });
}

/** Also for a queue with a dead-letter exchange, which cannot take one message out of a batch. */
function parkingQueues({ declarables, listeners }: Description): Queue[] {
  const queues = new Map(declarables.flatMap((each) => (each instanceof Queue ? [[each.name, each]] : [])));
  return listeners.flatMap((listener) =>
    listener.queues.map((name) =>
      parkingQueue(parkingQueueName(name, queues.get(name)), queues.get(name)?.quorum ?? false),
    ),
  );
}

function ladder(
  { listeners, settings }: Description,
  own: readonly Declarable[],
  options: DefinitionsOptions,
): Declarable[] {
  const isBlocking = (given: unknown): boolean =>
    optionKinds.flag.read(given ?? settings.listener.retry?.blocking) !== false;
  const retried = new Set(
    listeners.flatMap(({ queues, options }) => (isBlocking(options.retry?.blocking) ? [] : queues)),
  );
  const targets = own.flatMap((each) => {
    if (each instanceof Queue) return options.delays || retried.has(each.name) ? (`queue:${each.name}` as const) : [];
    if (each instanceof Binding) return [];
    return each.delayed || options.delays ? (`exchange:${each.name}` as const) : [];
  });
  if (targets.length === 0 && retried.size === 0 && !options.delays) return [];
  return new DelayTopology(settings.delayPrefix).whole(
    [...new Set(targets)].filter((target) => target !== 'exchange:'),
  );
}

function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const byKey = new Map<string, T>();
  for (const item of items) if (!byKey.has(keyOf(item))) byKey.set(keyOf(item), item);
  return [...byKey.values()];
}
