import type { ParkedGroup } from '#conventions';
import type { Channel, QueueInfo } from './connection/channel.js';
import { explained } from './connection/refusal.js';
import type { ConnectionFactory } from './connection-factory.js';
import { describe } from './declaration/declare.js';
import { hasCode } from './errors.js';
import type { ParkedMessage, ParkedOptions, ReplayOptions } from './parking/parked-options.js';
import type { Binding } from './topology/binding.js';
import { type Declarable, Declarables } from './topology/declarable.js';
import type { Exchange } from './topology/exchange.js';
import type { Queue } from './topology/queue.js';
import type { Parts } from './wiring.js';

/** Declares, inspects and deletes topology. What it declares is declared again after each reconnection. */
export class RabbitAdmin {
  private readonly parts: Parts;

  constructor(connectionFactory: ConnectionFactory) {
    this.parts = connectionFactory.parts;
  }

  /** Declares the topology or, with the option `declare: false`, only its exclusive queues and their bindings. */
  async initialize(topology: readonly (Declarable | Declarables)[]): Promise<void> {
    const all = new Declarables(...topology);
    if (this.parts.settings.declare) return this.declare(all);
    const own = this.parts.topology.describe(all.declarables);
    if (own.length > 0) await this.declare(...own);
    await this.parts.delays.declared(all.declarables);
  }

  /** Declares the exchanges, then the queues, then the bindings. */
  async declare(...items: readonly (Declarable | Declarables)[]): Promise<void> {
    await this.parts.declare(new Declarables(...items).declarables);
  }

  /** Resolves to the queue's name. */
  async declareQueue(queue: Queue): Promise<string> {
    await this.declare(queue);
    return queue.name;
  }

  declareExchange(exchange: Exchange): Promise<void> {
    return this.declare(exchange);
  }

  declareBinding(binding: Binding): Promise<void> {
    return this.declare(binding);
  }

  /** Resolves to the number of messages that were deleted with it. */
  async deleteQueue(
    name: string,
    options: {
      /** Rejects, and deletes nothing, if the queue has consumers. Default: false. */
      ifUnused?: boolean;
      /** Rejects, and deletes nothing, if the queue has messages. Default: false. */
      ifEmpty?: boolean;
    } = {},
  ): Promise<number> {
    const deleted = await this.run(`delete queue "${name}"`, (channel) => channel.deleteQueue(name, options));
    // A running listener brings its queue back.
    if (![...this.parts.listeners].some((listener) => listener.queues.includes(name)))
      this.parts.topology.forgetQueue(name);
    this.parts.delayer.noteDeletion();
    return deleted;
  }

  async deleteExchange(
    name: string,
    options: {
      /** Rejects, and deletes nothing, if anything is bound to the exchange. Default: false. */
      ifUnused?: boolean;
    } = {},
  ): Promise<void> {
    await this.run(`delete exchange "${name}"`, (channel) => channel.deleteExchange(name, options));
    this.parts.topology.forgetExchange(name);
    this.parts.delayer.noteDeletion();
  }

  async removeBinding(binding: Binding): Promise<void> {
    await this.run(`remove ${describe(binding)}`, (channel) => channel.unbind(binding));
    this.parts.topology.forgetBinding(binding);
  }

  /** Resolves to the number of messages that were removed. */
  purgeQueue(name: string): Promise<number> {
    return this.run(`purge queue "${name}"`, (channel) => channel.purgeQueue(name));
  }

  /** Resolves to `null` if there is no such queue. */
  getQueueInfo(name: string): Promise<QueueInfo | null> {
    return this.run(`inspect queue "${name}"`, (channel) => channel.checkQueue(name)).catch((error: unknown) =>
      hasCode(error, 'NOT_FOUND') ? null : Promise.reject(error),
    );
  }

  /** The messages that failed on `queue`, oldest first. They stay parked. `queue` may also name a parking queue. */
  listParked(queue: string, options: ParkedOptions = {}): Promise<ParkedMessage[]> {
    return this.parts.parked.list(queue, options);
  }

  /** Counts all the parked messages by their errors, the largest group first. They stay parked. */
  groupParked(queue: string, options: ParkedOptions = {}): Promise<ParkedGroup[]> {
    return this.parts.parked.group(queue, options);
  }

  /**
   * Sends parked messages back to the queue where they failed, and to no other. A delayed message that reached no queue
   * goes to its exchange. Resolves to their number.
   */
  replayParked(queue: string, options: ReplayOptions = {}): Promise<number> {
    return this.parts.parked.replay(queue, options);
  }

  /** Removes parked messages for good. Resolves to their number. */
  discardParked(queue: string, options: ReplayOptions = {}): Promise<number> {
    return this.parts.parked.discard(queue, options);
  }

  private async run<T>(doing: string, operation: (channel: Channel) => Promise<T>): Promise<T> {
    try {
      return await this.parts.consumerLink.run((connection) => connection.pool.use(operation));
    } catch (error) {
      throw explained(error, doing);
    }
  }
}
