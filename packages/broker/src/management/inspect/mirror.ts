import { brokerConsoleLogger } from '#conventions';
import { Access } from '../../access/index.js';
import { STOPPED_CLOCK } from '../../definitions/trial.js';
import { toTable } from '../../model/fields.js';
import { resolveLimits } from '../../model/limits.js';
import { BrokerModel } from '../../model/model.js';
import type { Body } from '../http/body.js';
import { badRequest, found } from '../http/errors.js';
import { groupedBy, type Outline, type OutlineExchange, type OutlineQueue } from './outline.js';
import { traceFrom } from './trace.js';

/** Any other type chooses by rules of its own, such as a hash ring, that an outline does not hold. */
const KNOWN_TYPES = ['direct', 'fanout', 'topic', 'headers'];

export interface MirroredExchange extends OutlineExchange {
  /** The type that decides where a message goes, which for a delayed exchange is its inner one. */
  readonly routingType: string;
}

/** Traces through another broker's vhost, by way of an empty copy of the part that the message could reach. */
export function traceInMirror(
  outline: Omit<Outline, 'exchanges'> & { exchanges: readonly MirroredExchange[] },
  first: string,
  body: Body,
): object {
  const exchanges = new Map<string, MirroredExchange>(outline.exchanges.map((exchange) => [exchange.name, exchange]));
  const queues = new Map(outline.queues.map((queue) => [queue.name, queue]));
  const bindings = groupedBy(outline.bindings, ({ source }) => source);
  const model = new BrokerModel({
    access: new Access(),
    clock: STOPPED_CLOCK,
    limits: resolveLimits({}),
    logger: brokerConsoleLogger('error'),
  });
  try {
    const vhost = model.addVhost({ name: 'mirror' });
    const addQueue = (name: string): unknown =>
      vhost.queues.has(name) || vhost.declareQueue({ name, durable: false, autoDelete: false, arguments: new Map() });
    const reachable = new Set([found(exchanges.get(first))]);
    for (const { name, alternate_exchange: alternate } of reachable) {
      const onward = (bindings.get(name) ?? []).filter(({ destination_type: type }) => type === 'exchange');
      for (const next of [alternate, ...onward.map(({ destination }) => destination)]) {
        const exchange = next === null ? undefined : exchanges.get(next);
        if (exchange) reachable.add(exchange);
      }
    }
    for (const { name, type, routingType, internal, alternate_exchange: alternate } of reachable) {
      if (name === '') {
        for (const queue of queues.keys()) addQueue(queue);
        continue;
      }
      const builtIn = vhost.exchanges.get(name);
      if (builtIn) vhost.deleteExchange(builtIn);
      const inner = KNOWN_TYPES.includes(routingType) ? routingType : 'fanout';
      const args = { ...(alternate !== null && { 'alternate-exchange': alternate }), 'x-delayed-type': inner };
      const definition = { name, internal, durable: false, autoDelete: false, arguments: toTable(args) };
      vhost.declareExchange({ ...definition, type: type === routingType ? inner : type });
    }
    for (const { name } of reachable) {
      for (const { source, destination, destination_type: destinationType, ...rule } of bindings.get(name) ?? []) {
        // The lists were read one after another, so a binding may name what has gone.
        if (!(destinationType === 'queue' ? queues : exchanges).has(destination)) continue;
        if (destinationType === 'queue') addQueue(destination);
        vhost.bind({
          source,
          destination,
          destinationType,
          routingKey: rule.routing_key,
          arguments: toTable(rule.arguments),
        });
      }
    }
    const trace = traceFrom(vhost.exchange(first), body, (name) => queues.get(name) as OutlineQueue);
    for (const step of trace.steps) {
      const { name, routingType } = exchanges.get(step.exchange) as MirroredExchange;
      if (!KNOWN_TYPES.includes(routingType))
        throw badRequest(
          `It reaches '${name}', and only the broker knows what an exchange of type ${routingType} chooses.`,
        );
    }
    return trace;
  } finally {
    void model.close();
  }
}
