import { Counters } from './counters.js';
import type { BindingDefinition, ExchangeDefinition, QueueDefinition, VhostDefinition } from './definitions.js';
import type { Delays } from './delay/delays.js';
import { Undelivered } from './delay/undelivered.js';
import { describeResource, preconditionFailed, ReplyError } from './errors.js';
import { type Binding, bindingKey, Exchange } from './exchange.js';
import type { ExchangeType } from './exchanges/exchange-type.js';
import { EMPTY_TABLE } from './fields.js';
import type { Message } from './message.js';
import type { BrokerModel } from './model.js';
import { assertQueueEquivalent, checkQueueDefinition, withQueueType } from './queue/arguments.js';
import { Queue } from './queue/queue.js';
import { type Destination, type Origin, Routing } from './routing.js';
import type { Session } from './session/session.js';
import type { TopologyRecord } from './store.js';

const BUILT_IN_EXCHANGES = [
  ['', 'direct'],
  ['amq.direct', 'direct'],
  ['amq.fanout', 'fanout'],
  ['amq.headers', 'headers'],
  ['amq.match', 'headers'],
  ['amq.rabbitmq.trace', 'topic'],
  ['amq.topic', 'topic'],
] as const;

/**
 * What became of a message: a queue took it, it waits in a delayed exchange and went nowhere else, nothing matched,
 * or a full queue refused it.
 */
export type PublishResult = 'routed' | 'delayed' | 'unroutable' | 'rejected';

/** One namespace of exchanges and queues. Its methods check no permissions: a session's `Topology` does that. */
export class Vhost {
  readonly name: string;
  readonly exchanges = new Map<string, Exchange>();
  readonly queues = new Map<string, Queue>();
  /** The consumers of direct reply-to, by their addresses. */
  readonly replyConsumers = new Map<string, Destination>();
  /** Those of each delayed exchange, and of each deleted one that still has messages. */
  readonly delays = new Set<Delays>();
  readonly undelivered: Undelivered = new Undelivered(this);
  readonly routing: Routing = new Routing(this);
  readonly counters = new Counters();

  constructor(
    readonly model: BrokerModel,
    public definition: VhostDefinition,
  ) {
    this.name = definition.name;
    for (const [name, type] of BUILT_IN_EXCHANGES) {
      const internal = name === 'amq.rabbitmq.trace';
      const builtIn = { name, type, durable: true, autoDelete: false, internal, arguments: EMPTY_TABLE };
      this.exchanges.set(name, new Exchange(this, builtIn, this.exchangeType(type)));
    }
  }

  /** Throws `NOT_FOUND`. */
  exchange(name: string): Exchange {
    return this.exchanges.get(name) ?? this.notFound('exchange', name);
  }

  /** Throws `NOT_FOUND`. */
  queue(name: string): Queue {
    return this.queues.get(name) ?? this.notFound('queue', name);
  }

  binding(definition: BindingDefinition): Binding | undefined {
    return this.exchanges.get(definition.source)?.bindings.get(bindingKey(definition));
  }

  exchangeType(name: string): ExchangeType {
    const type = this.model.exchangeTypes.get(name);
    if (!type) throw preconditionFailed(`unknown exchange type '${name}'`);
    return type;
  }

  /** Creates the exchange, or checks that the one of that name is equivalent. */
  declareExchange(definition: ExchangeDefinition): Exchange {
    const type = this.exchangeType(definition.type);
    const existing = this.exchanges.get(definition.name);
    existing?.assertEquivalent(definition);
    if (existing) return existing;
    const exchange = new Exchange(this, definition, type);
    this.exchanges.set(exchange.name, exchange);
    if (exchange.durable) this.model.save({ kind: 'exchange', vhost: this.name, definition });
    return exchange;
  }

  /** Goes on parking the messages of a delayed exchange that an earlier run deleted. */
  resumeParking(standIn: ExchangeDefinition): void {
    const exchange = new Exchange(this, standIn, this.exchangeType(standIn.type));
    exchange.deleted = true;
    exchange.delays?.resume();
  }

  /** Creates the queue, or checks that the one of that name is equivalent. With an `owner` it is exclusive. */
  declareQueue(asked: QueueDefinition, owner?: Session): Queue {
    const definition = withQueueType(asked, owner !== undefined, this.definition.defaultQueueType);
    const existing = this.queues.get(definition.name);
    if (existing) {
      if (existing.owner !== owner) throw existing.locked();
      assertQueueEquivalent(existing, definition);
      existing.redeclared();
      return existing;
    }
    checkQueueDefinition(describeResource('queue', definition.name, this.name), definition, owner !== undefined);
    const queue = new Queue(this, definition, owner);
    this.queues.set(queue.name, queue);
    owner?.exclusiveQueues.add(queue);
    if (queue.durable) this.model.save({ kind: 'queue', vhost: this.name, definition });
    return queue;
  }

  bind(definition: BindingDefinition): Binding {
    const { source, destination, destinationType, routingKey, arguments: args } = definition;
    const from = this.exchange(source);
    const to = destinationType === 'queue' ? this.queue(destination) : this.exchange(destination);
    const existing = this.binding(definition);
    if (existing) return existing;
    const binding = { source, destination, destinationType, routingKey, arguments: args, from, to };
    from.addBinding(binding);
    if (from.durable && to.durable) this.model.save(this.recordOf(binding));
    return binding;
  }

  /** Does nothing if there is no such binding. */
  unbind(definition: BindingDefinition): void {
    const binding = this.binding(definition);
    if (binding) this.deleteExchanges(this.removeBindings([binding]));
  }

  deleteExchange(exchange: Exchange): void {
    this.deleteExchanges([exchange]);
  }

  /** Returns how many messages were ready in it. */
  deleteQueue(queue: Queue): number {
    if (queue.deleted) return 0;
    queue.deadLetters.finish();
    const count = queue.messageCount;
    this.queues.delete(queue.name);
    queue.owner?.exclusiveQueues.delete(queue);
    this.deleteExchanges(this.removeBindings(queue.incoming));
    if (queue.durable) this.model.forget({ kind: 'queue', vhost: this.name, definition: queue.definition });
    queue.destroy();
    return count;
  }

  /** Hands a message to the destinations that `routing` found for it, and adds those that refuse it to `refusers`. */
  deliver(
    exchange: Exchange,
    message: Message,
    destinations: readonly Destination[],
    origin: Origin,
    refusers?: Destination[],
  ): PublishResult {
    let result: PublishResult = 'unroutable';
    this.model.memory.arrived(message);
    for (let index = 0; index < destinations.length; index++) {
      const destination = destinations[index] as Destination;
      if (!destination.enqueue(message)) {
        result = 'rejected';
        refusers?.push(destination);
      } else if (result !== 'rejected' && result !== 'routed')
        result = destination.kind === 'delay' ? 'delayed' : 'routed';
    }
    this.model.taps.published(exchange, message, destinations, origin, result);
    message.forgetProperties();
    return result;
  }

  *applyPolicies(): Generator<void, void> {
    for (const exchange of this.exchanges.values()) yield exchange.applyPolicy();
    for (const queue of this.queues.values()) yield queue.applyPolicy();
  }

  /** Deletes everything in it. */
  clear(): void {
    for (const queue of this.queues.values()) this.deleteQueue(queue);
    this.deleteExchanges([...this.exchanges.values()]);
    for (const delays of this.delays) delays.destroy();
  }

  /** The list grows as auto-delete exchanges lose their last binding. */
  private deleteExchanges(doomed: Exchange[]): void {
    for (const exchange of doomed) {
      if (exchange.deleted) continue;
      exchange.deleted = true;
      this.exchanges.delete(exchange.name);
      for (const unused of this.removeBindings([...exchange.bindings.values(), ...exchange.incoming])) {
        doomed.push(unused);
      }
      const { name, definition, durable, delays } = exchange;
      const builtIn = BUILT_IN_EXCHANGES.some(([builtInName]) => builtInName === name);
      if (delays) delays.exchangeDeleted();
      else if (durable && !builtIn) this.model.forget({ kind: 'exchange', vhost: this.name, definition });
    }
  }

  /** Returns the auto-delete exchanges that this leaves without a binding. */
  private removeBindings(bindings: Iterable<Binding>): Exchange[] {
    const unused: Exchange[] = [];
    for (const binding of new Set(bindings)) {
      const { from, to } = binding;
      from.removeBinding(binding);
      if (from.durable && to.durable) this.model.forget(this.recordOf(binding));
      if (from.definition.autoDelete && from.bindings.size === 0) unused.push(from);
    }
    return unused;
  }

  private recordOf({ from: _from, to: _to, ...definition }: Binding): TopologyRecord {
    return { kind: 'binding', vhost: this.name, definition };
  }

  private notFound(kind: 'queue' | 'exchange', name: string): never {
    throw new ReplyError('NOT_FOUND', `no ${describeResource(kind, name, this.name)}`);
  }
}
