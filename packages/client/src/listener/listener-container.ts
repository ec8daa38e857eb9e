import { closedError } from '../connection/link.js';
import type { ConnectionFactory } from '../connection-factory.js';
import type { Core } from '../core.js';
import { invalidOption, resolveListenerOptions } from '../options/resolve.js';
import type { ListenerSettings } from '../options/types.js';
import { Activity } from '../support/activity.js';
import { ignore } from '../support/async.js';
import { Deadline, goodbyeTimeout, within } from '../support/time.js';
import { Dispatcher } from './dispatcher.js';
import type { Handler, ListenerEndpoint } from './endpoint.js';
import { HandlerTable } from './handler-table.js';
import { Invoker, takes } from './invoker.js';
import { Pipeline } from './pipeline.js';
import { QueueConsumer } from './queue-consumer.js';
import { Settler } from './settler.js';

export interface ListenerStatus {
  id: string;
  queues: readonly string[];
  /** `recovering`: it should consume, and cannot. `parking-failed`: it holds a failed message that it cannot park. */
  state: 'stopped' | 'starting' | 'running' | 'recovering' | 'parking-failed' | 'stopping';
  reason?: string;
  /** Handlers, replies and parkings in progress. Those that only wait for their next attempt do not count. */
  active: number;
}

/** All that one `start` sets going. A handler that outlives its `stop` thus takes nothing from the next run. */
interface Run {
  phase: 'starting' | 'running' | 'stopping';
  consumers: QueueConsumer[];
  dispatcher: Dispatcher;
  settler: Settler;
  activity: Activity;
  /** The earliest that any `stop` has asked for. */
  deadline: Deadline;
  cancelled?: Promise<unknown>;
}

/** One listener: it consumes from its queues and calls its handlers. The constructor refuses a wiring mistake. */
export class ListenerContainer {
  readonly id: string;
  readonly queues: readonly string[];
  readonly settings: ListenerSettings;
  private readonly core: Core;
  private readonly handlers: readonly Handler[];
  private readonly table: HandlerTable;
  private run: Run | undefined;
  private wanted = false;
  private transition: Promise<unknown> = Promise.resolve();

  constructor(connectionFactory: ConnectionFactory, { id, queues, handlers, ...options }: ListenerEndpoint) {
    this.core = connectionFactory.core;
    this.id = id;
    this.queues = [...new Set(queues)];
    this.handlers = handlers;
    this.settings = resolveListenerOptions(id, options, this.core.settings.listener);
    this.table = new HandlerTable(id, handlers, this.core.types);
    if (queues.length === 0)
      throw invalidOption(`Listener ${id} has no queue. Give it queues, queuesToDeclare or bindings.`);
    if (handlers.length === 0) throw invalidOption(`Listener ${id} has no handler. Add @RabbitHandler() to a method.`);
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
    if (!run) return { id, queues, state: 'stopped', active: 0 };
    const known = { id, queues, active: run.activity.count - run.settler.resting };
    if (run.phase !== 'running') return { ...known, state: run.phase };
    const troubled = run.consumers.find((consumer) => consumer.problem !== undefined);
    if (troubled) return { ...known, state: 'recovering', reason: `${troubled.queue}: ${troubled.problem}` };
    const reason = run.settler.parkingFailure;
    return reason === undefined ? { ...known, state: 'running' } : { ...known, state: 'parking-failed', reason };
  }

  /** Resolves once it consumes from all its queues. */
  start(): Promise<void> {
    if (this.core.closing) return Promise.reject(closedError());
    this.wanted = true;
    this.core.listeners.add(this);
    return this.inTurn(() => this.begin());
  }

  /**
   * Lets running handlers finish, for `timeout` at most, and hands the other messages back to the broker. A handler
   * that stops its own listener must not await this, since it would wait for itself.
   */
  stop(timeout: number = this.core.settings.shutdownTimeout): Promise<void> {
    const deadline = performance.now() + timeout;
    this.wanted = false;
    // Not in turn, so that it also ends a start that is still waiting for the broker.
    if (this.run) void cancel(this.run, deadline);
    return this.inTurn(() => this.finish(deadline));
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.transition.then(step);
    this.transition = done.catch(ignore);
    return done;
  }

  private async begin(): Promise<void> {
    if (this.run) return;
    const { core, id, settings } = this;
    const invokers = await Promise.all(this.handlers.map((handler) => Invoker.create(core, id, settings, handler)));
    if (!this.wanted) return;
    const activity = new Activity();
    const settler = new Settler(core, id, settings, activity);
    const byHandler = new Map(invokers.map((invoker) => [invoker.handler, invoker]));
    const pipeline = new Pipeline(core, settings, this.table, byHandler, settler, activity);
    const dispatcher = new Dispatcher(pipeline, settings, core.clock, activity);
    const consumers = this.queues.map(
      (queue) => new QueueConsumer(core, id, queue, settings, (delivery) => dispatcher.accept(delivery)),
    );
    const run: Run = { phase: 'starting', consumers, dispatcher, settler, activity, deadline: new Deadline() };
    this.run = run;
    try {
      await run.deadline.meets(Promise.all(consumers.map((consumer) => consumer.start())));
      if (run.phase === 'starting') run.phase = 'running';
    } catch (error) {
      if (run.phase === 'stopping') return;
      this.wanted = false;
      await this.finish(performance.now() + core.settings.shutdownTimeout);
      throw error;
    }
  }

  private async finish(deadline: number): Promise<void> {
    const { run } = this;
    if (run) {
      const cancelled = cancel(run, deadline);
      // Without acks, what is still on its way exists nowhere else.
      if (this.settings.ackMode === 'none') await run.deadline.meets(cancelled);
      if (!(await run.deadline.meets(run.activity.idle()))) {
        this.core.logger.warn({ listenerId: this.id }, `Listener ${this.id} stopped with handlers still running`);
      }
      await within(goodbyeTimeout(run.deadline.at), Promise.all(run.consumers.map((consumer) => consumer.close())));
      run.deadline.dispose();
      this.run = undefined;
    }
    if (!this.wanted) this.core.listeners.delete(this);
  }
}

function cancel(run: Run, deadline: number): Promise<unknown> {
  run.deadline.noLaterThan(deadline);
  run.phase = 'stopping';
  run.cancelled ??= Promise.all(run.consumers.map((consumer) => consumer.cancel()));
  run.dispatcher.drain();
  return run.cancelled;
}
