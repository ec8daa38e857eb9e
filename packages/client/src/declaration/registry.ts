import { inspect } from 'node:util';
import type { Connection } from '../connection/connection.js';
import { CONNECTION_LOST } from '../connection/refusal.js';
import { AmqpError, messageOf } from '../errors.js';
import type { Logger } from '../logger.js';
import { Binding } from '../topology/binding.js';
import type { Declarable, DestinationKey } from '../topology/declarable.js';
import { Exchange } from '../topology/exchange.js';
import { Queue } from '../topology/queue.js';
import { Declarer } from './declarer.js';
import { inOrder } from './in-order.js';

function bindingKey({ exchange, routingKey, arguments: values }: Binding): string {
  const table = inspect(values, { sorted: true, depth: null, maxStringLength: null, maxArrayLength: null });
  return JSON.stringify([exchange, routingKey, table]);
}

/** What the application has declared, so that it can be declared again after a loss. */
export class TopologyRegistry {
  private readonly exchanges = new Map<string, Exchange>();
  private readonly queues = new Map<string, Queue>();
  private readonly bindings = new Map<DestinationKey, Map<string, Binding>>();
  /** Queues that the application described, and that somebody else declares. */
  private readonly described = new Map<string, Queue>();
  private readonly delaying = new Set<string>();
  private readonly declarer = new Declarer();

  constructor(private readonly logger: Logger) {}

  queue(name: string): Queue | undefined {
    return this.queues.get(name) ?? this.described.get(name);
  }

  hasExchange(name: string): boolean {
    return this.exchanges.has(name);
  }

  owns({ destinationType, destination }: Pick<Binding, 'destination' | 'destinationType'>): boolean {
    return (destinationType === 'queue' ? this.queues : this.exchanges).has(destination);
  }

  get delayingExchanges(): string[] {
    return [...this.delaying];
  }

  /** Whether the exchange is of the type `x-delayed-message` on the broker. */
  delaysItself(exchange: string): boolean {
    return this.delaying.has(exchange);
  }

  declare(connection: Connection, declarables: readonly Declarable[]): Promise<void> {
    return inOrder(declarables, async (declarable) => {
      await this.declareOne(connection, declarable);
      this.remember(declarable);
    });
  }

  /** Returns what nobody else can declare: exclusive queues, and their bindings. */
  describe(declarables: readonly Declarable[]): Declarable[] {
    for (const queue of declarables) if (queue instanceof Queue) this.described.set(queue.name, queue);
    return declarables.filter((each) =>
      each instanceof Binding
        ? each.destinationType === 'queue' && this.queue(each.destination)?.exclusive
        : each instanceof Queue && each.exclusive,
    );
  }

  remember(declarable: Declarable): void {
    if (declarable instanceof Queue) this.queues.set(declarable.name, declarable);
    else if (declarable instanceof Exchange) this.exchanges.set(declarable.name, declarable);
    else {
      const key: DestinationKey = `${declarable.destinationType}:${declarable.destination}`;
      this.bindings.set(key, (this.bindings.get(key) ?? new Map()).set(bindingKey(declarable), declarable));
    }
  }

  forgetQueue(name: string): void {
    this.queues.delete(name);
    this.bindings.delete(`queue:${name}`);
  }

  forgetExchange(name: string): void {
    this.exchanges.delete(name);
    this.delaying.delete(name);
    this.bindings.delete(`exchange:${name}`);
    for (const binding of this.allBindings()) if (binding.exchange === name) this.forgetBinding(binding);
  }

  forgetBinding(binding: Binding): void {
    this.bindings.get(`${binding.destinationType}:${binding.destination}`)?.delete(bindingKey(binding));
  }

  restoreAll(connection: Connection): Promise<void> {
    return this.restore(connection, [...this.exchanges.values(), ...this.queues.values(), ...this.allBindings()]);
  }

  /** The queue, its bindings and their exchanges: an auto-delete exchange goes when the queue does. */
  restoreQueue(connection: Connection, name: string): Promise<void> {
    const bindings = [...(this.bindings.get(`queue:${name}`)?.values() ?? [])];
    const exchanges = new Set(bindings.map((binding) => this.exchanges.get(binding.exchange)));
    const declarables = [...exchanges, this.queues.get(name), ...bindings];
    return this.restore(
      connection,
      declarables.filter((declarable) => declarable !== undefined),
    );
  }

  /** One refusal must not keep every other listener from its queue, so it is only logged. */
  private restore(connection: Connection, declarables: readonly Declarable[]): Promise<void> {
    return inOrder(declarables, async (declarable) => {
      const wasFatal = this.declarer.isFatal(declarable);
      try {
        await this.declareOne(connection, declarable);
      } catch (error) {
        if (this.declarer.isFatal(declarable))
          this.logger[wasFatal ? 'debug' : 'error']({ err: error }, messageOf(error));
        else if (connection.open) this.logger.warn({ err: error }, messageOf(error));
        if (!connection.open) throw new AmqpError(CONNECTION_LOST, messageOf(error), { cause: error });
      }
    });
  }

  private async declareOne(connection: Connection, declarable: Declarable): Promise<void> {
    let delays = false;
    try {
      delays = await this.declarer.declare(connection, declarable);
    } finally {
      // After a refusal the exchange's type is unknown. The ladder suits any, and a plain one would ignore `x-delay`.
      if (declarable instanceof Exchange) this.delaying[delays ? 'add' : 'delete'](declarable.name);
    }
  }

  private allBindings(): Binding[] {
    return [...this.bindings.values()].flatMap((bindings) => [...bindings.values()]);
  }
}
