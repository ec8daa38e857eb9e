import {
  AmqpError,
  AnonymousQueue,
  Binding,
  type Contract,
  CustomExchange,
  type Declarable,
  Exchange,
  Queue,
  refuseUnknownKeys,
  TopicExchange,
} from '#client';
import { InvalidListenerError } from '../errors.js';
import { bindingFor } from './contract-bindings.js';
import type { InlineExchange, InlineQueue, QueueBinding } from './decorators.js';
import type { ListenerSpec } from './discovery.js';
import { readInlineOptions } from './inline-options.js';

const BEAN_REFERENCE = /^#\{\s*@?([^.}\s]+)(?:\.name|\.getName\(\))?\s*\}$/;

export interface Subscription {
  readonly queues: readonly string[];
  /** Those in the listener's own options, and those of its handlers' contracts. */
  readonly bindings: readonly Binding[];
}

/** Turns the queues and bindings in listeners' options into declarations, for one connection. */
export class InlineTopology {
  private readonly queues = new Set<string>();
  private readonly exchanges = new Set<string>();
  /** Given by name alone, and so declared with the defaults unless something else declares them. */
  private readonly impliedQueues = new Set<string>();
  private readonly impliedExchanges = new Map<string, { site: string; key: string }[]>();
  private readonly impliedTopics = new Set<string>();
  private readonly declarations: Declarable[] = [];

  constructor(private readonly beanNamed: (name: string) => unknown) {}

  add({ site, options, methods }: ListenerSpec): Subscription {
    try {
      const bindings = many(options.bindings).flatMap((binding) => this.bind(binding, site));
      const names = [
        ...many(options.queues).map((queue) => this.existing(queue)),
        ...many(options.queuesToDeclare).map((queue) => this.queue(queue)),
        ...bindings.map((binding) => binding.destination),
      ];
      if (names.length === 0)
        throw new InvalidListenerError('@RabbitListener names no queue. Give it queues, queuesToDeclare or bindings.');
      const queues = [...new Set(names)];
      for (const { contract, bind } of methods)
        if (contract && bind) bindings.push(...this.bindContract(contract, queues, bindings));
      return { queues, bindings };
    } catch (cause) {
      if (!(cause instanceof Error)) throw cause;
      throw new InvalidListenerError(`${site}: ${cause.message}`, cause instanceof AmqpError ? undefined : { cause });
    }
  }

  /** Takes what was added since the last call. `others` is what the application declares apart from that. */
  take(others: readonly Declarable[]): Declarable[] {
    const taken = this.declarations.splice(0);
    for (const each of [...others, ...taken]) {
      if (each instanceof Queue) this.queues.add(each.name);
      else if (each instanceof Exchange) this.exchanges.add(each.name);
    }
    for (const name of this.impliedQueues) if (!this.queues.has(name)) taken.push(new Queue(name));
    const isDeclared = (name: string): boolean => this.exchanges.has(name) || name.startsWith('amq.');
    for (const name of this.impliedTopics) {
      if (!isDeclared(name)) taken.push(new TopicExchange(name));
      this.exchanges.add(name);
    }
    for (const [name, uses] of this.impliedExchanges) {
      if (isDeclared(name)) continue;
      const pattern = uses.find(({ key }) => key.split('.').some((word) => word === '*' || word === '#'));
      if (pattern)
        throw new InvalidListenerError(
          `${pattern.site} binds the pattern '${pattern.key}' to '${name}', which would be declared as a direct exchange. ` +
            `Write exchange: { name: '${name}', type: 'topic' }.`,
        );
      taken.push(new CustomExchange(name, 'direct'));
    }
    this.impliedQueues.clear();
    this.impliedTopics.clear();
    this.impliedExchanges.clear();
    return taken;
  }

  private existing(queue: unknown): string {
    if (queue instanceof Queue) return this.queue(queue);
    if (typeof queue === 'string' && queue !== '') return this.referenced(queue, Queue) ?? queue;
    throw new InvalidListenerError(`queues holds ${JSON.stringify(queue)}, where a name or a Queue belongs.`);
  }

  private queue(inline: InlineQueue): string {
    const given = bareName(inline);
    if (typeof given === 'string' && given !== '') {
      const referenced = this.referenced(given, Queue);
      if (referenced === undefined) this.impliedQueues.add(given);
      return referenced ?? given;
    }
    const queue = given instanceof Queue ? given : createQueue(given);
    this.declarations.push(queue);
    return queue.name;
  }

  private exchange(inline: InlineExchange, site: string, keys: readonly string[]): string {
    const given = bareName(inline);
    if (typeof given !== 'string') {
      const exchange = given instanceof Exchange ? given : createExchange(given);
      this.declarations.push(exchange);
      return exchange.name;
    }
    const referenced = this.referenced(given, Exchange);
    if (referenced !== undefined) return referenced;
    const uses = this.impliedExchanges.get(given) ?? [];
    this.impliedExchanges.set(given, [...uses, ...keys.map((key) => ({ site, key }))]);
    return given;
  }

  private bind(binding: QueueBinding, site: string): Binding[] {
    if (typeof binding !== 'object' || binding instanceof Binding)
      throw new InvalidListenerError('bindings takes { queue, exchange, key }. A Binding belongs in a @Bean method.');
    refuseUnknownKeys(binding, ['queue', 'exchange', 'key', 'routingKey', 'arguments'], 'bindings: ');
    if (!binding.exchange) throw new InvalidListenerError('each of the bindings needs an exchange.');
    const keys = many(binding.key ?? binding.routingKey ?? '');
    const destination = this.queue(binding.queue ?? {});
    const exchange = this.exchange(binding.exchange, site, keys);
    const made = keys.map(
      (routingKey) => new Binding({ destination, exchange, routingKey, arguments: binding.arguments }),
    );
    this.declarations.push(...made);
    return made;
  }

  private bindContract(contract: Contract, queues: readonly string[], own: readonly Binding[]): Binding[] {
    const { exchange } = contract;
    if (typeof exchange !== 'string') this.declarations.push(exchange);
    else if (exchange !== '') this.impliedTopics.add(exchange);
    const made = many(bindingFor(contract, queues, own));
    this.declarations.push(...made);
    return [...made];
  }

  private referenced(text: string, type: typeof Queue | typeof Exchange): string | undefined {
    if (!text.startsWith('#{')) return undefined;
    const [, name] = BEAN_REFERENCE.exec(text) ?? [];
    const bean = name === undefined ? undefined : this.beanNamed(name);
    if (bean instanceof type) return bean.name;
    throw new InvalidListenerError(`'${text}' is no ${type.name} bean. The one expression allowed is '#{beanName}'.`);
  }
}

/** `{ name }` says no more than the name does. */
function bareName<T extends InlineQueue | InlineExchange>(given: T): T | string {
  return typeof given === 'object' && given.name && Object.keys(given).length === 1 ? given.name : given;
}

function createQueue(given: Exclude<InlineQueue, Queue>): Queue {
  const { name, ...rest } = typeof given === 'string' ? { name: given } : given;
  const options = readInlineOptions(rest);
  return name === undefined ? new AnonymousQueue(options) : new Queue(name, options);
}

function createExchange({ name, type = 'direct', ...options }: Exclude<InlineExchange, string | Exchange>): Exchange {
  if (name === undefined)
    throw new InvalidListenerError("an exchange needs a name, as in { name: 'events', type: 'topic' }.");
  return new CustomExchange(name, type, readInlineOptions(options));
}

function many<T>(given: T | readonly T[] | undefined): readonly T[] {
  if (given === undefined) return [];
  return Array.isArray(given) ? given : [given as T];
}
