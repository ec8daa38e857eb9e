import { AsyncLocalStorage } from 'node:async_hooks';
import { inspect } from 'node:util';
import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import type { Conversion } from '../conversion/payload-reader.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { AmqpError } from '../errors.js';
import type { RabbitEvents } from '../events.js';
import type { RabbitInterceptor } from '../interceptor.js';
import type { Logger } from '../logger.js';
import type { ClientSettings, ListenerSettings } from '../options/types.js';
import type { Parking } from '../parking/parking.js';
import type { Returns } from '../parking/returns.js';
import type { Sender } from '../sending/sender.js';
import type { Outcome } from '../strategies.js';
import { watchEventLoop } from '../support/event-loop.js';
import { type Clock, Deadline, goodbyeTimeout, within } from '../support/time.js';
import { WorkTracker } from '../support/work-tracker.js';
import type { UnitsOfWork } from '../transaction/unit-of-work.js';
import type { Delivery } from './delivery.js';
import { Dispatcher } from './dispatcher.js';
import { FailureLog } from './failure-log.js';
import { Blame } from './guilt/blame.js';
import type { History } from './guilt/history.js';
import { Markers } from './guilt/markers.js';
import { RedeliveryMarker } from './guilt/redelivery-marker.js';
import { Screening } from './guilt/screening.js';
import { noteListenerStart } from './guilt/trial-lock.js';
import type { HandlerTable } from './handler-table.js';
import { Backlog } from './intake/backlog.js';
import { Batcher } from './intake/batcher.js';
import { Intake } from './intake/intake.js';
import type { Job } from './job.js';
import { Lifetime } from './lifetime.js';
import { OutcomePolicy } from './outcome.js';
import { Parker } from './parker.js';
import { composePipe } from './pipe.js';
import type { Replier } from './replier.js';
import { Settler } from './settler.js';
import type { Invokers } from './stages/convert.js';
import { type ListenerStatus, StatusReader } from './status.js';

/** How long a handler whose delivery is lost keeps its slot, so that it does not meet its own message again. */
const GRACE = 5000;

/** What all listeners of one connection factory share. */
export interface ListenerParts {
  readonly settings: ClientSettings;
  readonly logger: Logger;
  readonly clock: Clock;
  readonly events: RabbitEvents;
  readonly interceptors: readonly RabbitInterceptor[];
  readonly conversion: Conversion;
  readonly work: WorkTracker;
  readonly topology: TopologyRegistry;
  readonly consumerLink: Link;
  readonly publisherLink: Link;
  readonly sender: Sender;
  readonly replier: Replier;
  readonly returns: Returns;
  readonly parking: Parking;
  readonly units: UnitsOfWork;
}

/** What stays the same from one start of a listener to the next. */
export interface ListenerPlan {
  readonly listenerId: string;
  readonly queues: readonly string[];
  readonly settings: ListenerSettings;
  readonly table: HandlerTable;
  readonly invokers: Invokers;
  readonly history: History;
}

/** All that one `start` of a listener sets going. A handler that outlives its `stop` takes nothing from the next run. */
export class Run {
  phase: 'starting' | 'running' | 'stopping' = 'starting';
  /** The earliest that any `stop` has asked for. */
  private readonly deadline = new Deadline();
  private readonly work = new WorkTracker();
  private readonly lifetime = new Lifetime();
  private readonly markers: Markers;
  private readonly blame: Blame;
  private readonly parker: Parker;
  private readonly settler: Settler;
  private readonly backlog: Backlog;
  private readonly dispatcher: Dispatcher;
  private readonly intake: Intake;
  private readonly statusReader: StatusReader;
  private readonly cleanUps: (() => void)[] = [];
  private cancelled: Promise<unknown> | undefined;

  constructor(
    private readonly plan: ListenerPlan,
    private readonly shared: ListenerParts,
  ) {
    const { listenerId, queues, settings, table, invokers, history } = plan;
    const { logger, events, clock, topology, sender, replier, returns, parking, interceptors, units } = shared;
    const { consumerLink: link, publisherLink } = shared;
    const { work, lifetime } = this;
    const { admitting } = work.of;
    const pump = (): void => this.dispatcher.pump();
    const log = new FailureLog(listenerId, settings.retry.maxAttempts, logger, events);
    const policy = new OutcomePolicy(settings);

    const { recoverer } = settings;
    const onFailure = (): void => this.intake.review();
    const parker = new Parker({ parking, recoverer, log, work, clock, lifetime, publisherLink, onFailure });
    const settler = new Settler({ settings, sender, replier, returns, parker, history, log, work, clock });
    this.parker = parker;
    this.settler = settler;

    this.markers = new Markers(link);
    this.blame = new Blame(history, settings.batch !== undefined, clock, log);
    const outliving = queues.filter((queue) => !topology.queue(queue)?.exclusive);
    const markers = new Map(outliving.map((queue) => [queue, new RedeliveryMarker(queue, this.markers)]));
    const screening = new Screening({ history, returns, settler, markers, admitting, onScreened: pump });

    const backlog = new Backlog({
      maxDecompressedBytes: shared.conversion.maxDecompressedBytes,
      admitting,
      onUnreadable: (delivery, error) => settler.settle(delivery, policy.unreadable(delivery.message, error)),
      onSplit: (delivery) => screening.passOn(delivery),
      onReady: pump,
    });
    this.backlog = backlog;
    const piping = { listenerId, settings, table, invokers, interceptors, units, replier, policy, settler, clock, log };
    this.dispatcher = new Dispatcher({
      source: settings.batch ? new Batcher(backlog, settings.batch, clock, pump) : backlog,
      pipe: composePipe({ ...piping, markers: this.markers, pauseIntake: this.pauser() }),
      concurrency: settings.concurrency,
      clock,
      work,
      onOutcome: this.settle,
    });
    this.intake = new Intake({
      ...{ listenerId, queues, settings, link, topology, clock, logger, events, lifetime },
      ...{ backlog, screening, history, returns, markers, admitting, reconnect: shared.settings.reconnect },
      isParkingStuck: () => parker.failure !== undefined,
      onConnected: (connection: Connection) => {
        this.blame.heartbeat = connection.heartbeat;
      },
      onArrival: pump,
      onLoss: this.lose,
    });
    this.statusReader = new StatusReader(this.intake, this.dispatcher, parker, settings.stallTimeout, clock);
  }

  get status(): Omit<ListenerStatus, 'id' | 'queues'> {
    const active = this.work.count('handling', 'settling');
    return { active, ...(this.phase === 'running' ? this.statusReader.read() : { state: this.phase }) };
  }

  /** Resolves once it consumes from all its queues, or has been told to stop. */
  async start(): Promise<void> {
    const { intake, shared } = this;
    const lookAround = (): void => {
      this.parker.setPendingAside();
      intake.review();
    };
    noteListenerStart();
    this.plan.history.forgetAttempts();
    this.cleanUps.push(
      shared.work.include(this.work),
      shared.returns.onBlocked(lookAround),
      watchEventLoop(() => {
        lookAround();
        intake.tick();
      }),
    );
    await this.deadline.meets(intake.start());
    if (this.phase === 'starting') this.phase = 'running';
  }

  /** Ends intake at once. `deadline` is on the scale of `performance.now()`. */
  cancel(deadline: number): Promise<unknown> {
    this.deadline.noLaterThan(deadline);
    this.phase = 'stopping';
    this.lifetime.windDown();
    this.cancelled ??= this.intake.cancel();
    this.dispatcher.endPauses();
    this.dispatcher.pump();
    return this.cancelled;
  }

  async finish(at: number): Promise<void> {
    const { deadline, intake } = this;
    const { listenerId, settings } = this.plan;
    const cancelled = this.cancel(at);
    // Without acks, what is still on its way exists nowhere else.
    if (settings.ackMode === 'none') await deadline.meets(cancelled);
    if (await deadline.meets(this.work.idle())) await deadline.meets(cancelled.then(() => this.renewWorn()));
    else if (this.status.active > 0) {
      this.shared.logger.warn({ listenerId }, `Listener ${listenerId} stopped with handlers still running`);
    }
    const reason = new AmqpError('SHUTDOWN', 'The listener stopped before the handler had finished.');
    const closed = intake.close(reason);
    this.lifetime.end(reason);
    this.dispatcher.dropAll();
    await within(
      goodbyeTimeout(deadline.at),
      closed.then(() => this.markers.removed()),
    );
    deadline.dispose();
    for (const cleanUp of this.cleanUps) cleanUp();
  }

  /** A service that logs its listener would otherwise print the password, by way of the connection. */
  [inspect.custom](): string {
    return `[${this.phase}]`;
  }

  /** A stop counts as a return on a quorum queue, and the next consumer may not be one that minds the count. */
  private renewWorn(): Promise<unknown> {
    const worn = this.intake.held.filter(({ message }) => this.shared.returns.isWorn(message, 1));
    return Promise.all(worn.map((delivery) => this.settler.renew(delivery)));
  }

  private pauser(): (reason?: string) => () => void {
    // A stage may resume from anywhere, and the next message must not run in that caller's transaction or trace.
    const inOwnScope = AsyncLocalStorage.snapshot();
    return (reason: string = 'a stage has paused it'): (() => void) => {
      const resume = this.phase === 'stopping' ? undefined : this.dispatcher.pause(reason);
      return (): void => {
        resume?.();
        inOwnScope(queueMicrotask, this.dispatcher.pump);
      };
    };
  }

  private readonly settle = (job: Job, outcome: Outcome, deliveries: readonly Delivery[], time: number): void => {
    this.blame.finished(deliveries, time);
    for (const delivery of job.deliveries) this.settler.settle(delivery, outcome);
    if (!this.plan.settings.adaptsPrefetch) return;
    const { source, whole } = deliveries[0] as Delivery;
    source?.worked((time / deliveries.length) * (whole?.items?.length ?? 1));
  };

  private readonly lose = (held: readonly Delivery[], ackTimeout: number | undefined, end: () => void): void => {
    const hung = this.blame.lost(held, ackTimeout);
    if (ackTimeout !== undefined) this.statusReader.timedOut(ackTimeout);
    end();
    this.backlog.remove(({ lifetime }) => lifetime.isOver);
    const grace = Math.min(GRACE, (ackTimeout ?? Number.POSITIVE_INFINITY) / 4);
    this.dispatcher.dropLost((delivery) => (hung.has(delivery) ? 0 : grace));
  };
}
