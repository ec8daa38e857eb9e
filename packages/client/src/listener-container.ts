import type { ConnectionFactory } from './connection-factory.js';
import { needsDatabase } from './errors.js';
import { type Handler, type ListenerEndpoint, takes } from './listener/endpoint.js';
import { History } from './listener/guilt/history.js';
import { HandlerTable } from './listener/handler-table.js';
import { Invoker } from './listener/invoker.js';
import type { DetourMap } from './listener/order/detours.js';
import { PauseSwitch } from './listener/pause-switch.js';
import { RateLimiter } from './listener/rate-limiter.js';
import { Run } from './listener/run.js';
import type { ListenerStatus } from './listener/status.js';
import { invalidOption, resolveListenerOptions } from './options/resolve.js';
import type { ListenerSettings } from './options/types.js';
import { ignore } from './support/async.js';
import type { Parts } from './wiring.js';

/** One listener: it consumes from its queues and calls its handlers. The constructor refuses a wiring mistake. */
export class ListenerContainer {
  readonly id: string;
  readonly queues: readonly string[];
  readonly settings: ListenerSettings;
  private readonly parts: Parts;
  private readonly history = new History();
  private readonly detours: DetourMap = new Map();
  private readonly pauseSwitch = new PauseSwitch();
  private readonly limiter: RateLimiter | undefined;
  private readonly handlers: readonly Handler[];
  private readonly table: HandlerTable;
  private run: Run | undefined;
  private wanted = false;
  private transition: Promise<unknown> = Promise.resolve();

  constructor(connectionFactory: ConnectionFactory, { id, queues, handlers, ...options }: ListenerEndpoint) {
    this.parts = connectionFactory.parts;
    this.id = id;
    this.queues = [...new Set(queues)];
    this.handlers = handlers;
    this.settings = resolveListenerOptions(id, options, this.parts.settings.listener);
    this.limiter = this.settings.rateLimit && new RateLimiter(this.settings.rateLimit, this.parts.clock);
    this.table = new HandlerTable(id, handlers, this.parts.conversion.types);
    if (queues.length === 0)
      throw invalidOption(`Listener ${id} has no queue. Give it queues, queuesToDeclare or bindings.`);
    if (handlers.length === 0) throw invalidOption(`Listener ${id} has no handler. Add @RabbitHandler() to a method.`);
    if (this.settings.inbox && !this.parts.database) throw needsDatabase(`The inbox of listener ${id}`);
    const manual = this.settings.ackMode === 'manual';
    for (const handler of handlers) {
      if (takes(handler, 'acknowledgment') === manual) continue;
      throw invalidOption(
        manual
          ? `${handler.name} could never settle its messages under ackMode 'manual'. Add a parameter of type Acknowledgment.`
          : `${handler.name} takes an Acknowledgment. Set ackMode: 'manual' on listener ${id}.`,
      );
    }
  }

  /** Whether it has been started and not stopped. `status` says whether it consumes at this moment. */
  get running(): boolean {
    return this.run?.phase === 'running';
  }

  get status(): ListenerStatus {
    const { id, queues, run } = this;
    return run ? { id, queues, ...run.status } : { id, queues, state: 'stopped', active: 0 };
  }

  /** Resolves once it consumes from all its queues. */
  async start(): Promise<void> {
    this.refuseRivals();
    this.parts.listeners.add(this);
    this.wanted = true;
    return this.inTurn(() => this.begin());
  }

  /**
   * Lets running handlers finish, for `timeout` at most, and hands the other messages back to the broker. A handler
   * that stops its own listener must not await this, since it would wait for itself.
   */
  stop(timeout: number = this.parts.settings.shutdownTimeout): Promise<void> {
    const deadline = performance.now() + timeout;
    this.wanted = false;
    // Not in turn, so that it also ends a start that is still waiting for the broker.
    void this.run?.cancel(deadline);
    return this.inTurn(() => this.finish(deadline));
  }

  /** Whether `pause` has been called, and `resume` not since. */
  get paused(): boolean {
    return this.pauseSwitch.isOn;
  }

  /** Calls no handler, for a retry either, until `resume`. Running calls go on, so a handler may pause its own listener. */
  pause(): void {
    this.pauseSwitch.turnOn();
  }

  resume(): void {
    if (!this.paused) return;
    this.pauseSwitch.turnOff();
    this.run?.resume();
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.transition.then(step);
    this.transition = done.catch(ignore);
    return done;
  }

  /** Two consumers would each get some of a key's messages. */
  private refuseRivals(): void {
    const { listeners, topology } = this.parts;
    for (const other of listeners) {
      if (other === this || !(this.settings.orderBy || other.settings.orderBy)) continue;
      const isShared = (queue: string): boolean =>
        other.queues.includes(queue) && topology.queue(queue)?.arguments['x-single-active-consumer'] !== true;
      const queue = this.queues.find(isShared);
      if (queue === undefined) continue;
      throw invalidOption(
        `Listeners ${other.id} and ${this.id} both consume from "${queue}", so orderBy cannot keep its order. ` +
          'Use one listener with a higher concurrency, or declare the queue with singleActiveConsumer.',
      );
    }
  }

  private async begin(): Promise<void> {
    if (this.run) return;
    const { parts, id: listenerId, queues, settings, table, history, detours, pauseSwitch, limiter } = this;
    const isBatch = settings.batch !== undefined;
    const made = await Promise.all(this.handlers.map((handler) => Invoker.create(parts.conversion, handler, isBatch)));
    if (!this.wanted) return;
    const invokers = new Map(made.map((invoker) => [invoker.handler, invoker]));
    const run = new Run(
      { listenerId, queues, settings, table, invokers, history, detours, pauseSwitch, limiter },
      parts,
    );
    this.run = run;
    try {
      await run.start();
    } catch (error) {
      if (run.phase === 'stopping') return;
      this.wanted = false;
      await this.finish(performance.now() + parts.settings.shutdownTimeout);
      throw error;
    }
  }

  private async finish(deadline: number): Promise<void> {
    await this.run?.finish(deadline);
    this.run = undefined;
    if (!this.wanted) this.parts.listeners.delete(this);
  }
}
