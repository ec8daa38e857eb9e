import { AsyncLocalStorage } from 'node:async_hooks';
import type { Connection } from '../connection/connection.js';
import type { Link } from '../connection/link.js';
import { openEnvelope } from '../conversion/nest-envelope.js';
import type { Conversion } from '../conversion/payload-reader.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import type { Repeats } from '../delay/repeats.js';
import type { RabbitEvents } from '../events.js';
import type { RabbitInterceptor } from '../interceptor.js';
import type { Logger } from '../logger.js';
import type { Message } from '../message.js';
import type { ClientSettings, ListenerSettings } from '../options/types.js';
import { asSent, type UnattendedHook } from '../parking/arrival.js';
import type { Parking } from '../parking/parking.js';
import type { Returns } from '../parking/returns.js';
import type { Outcome } from '../strategies.js';
import { Activity } from '../support/activity.js';
import { type Clock } from '../support/time.js';
import type { WorkTracker } from '../support/work-tracker.js';
import type { ListenerDatabase } from '../transaction/listener-database.js';
import type { UnitsOfWork } from '../transaction/unit-of-work.js';
import { Breaker } from './breaker/breaker.js';
import type { Delivery } from './delivery.js';
import { Dispatcher } from './dispatcher.js';
import { FailureLog } from './failure-log.js';
import { Blame } from './guilt/blame.js';
import type { History } from './guilt/history.js';
import { Markers } from './guilt/markers.js';
import { RedeliveryMarker } from './guilt/redelivery-marker.js';
import { Screening } from './guilt/screening.js';
import type { HandlerTable } from './handler-table.js';
import { Backlog } from './intake/backlog.js';
import { Batcher } from './intake/batcher.js';
import { Intake } from './intake/intake.js';
import type { Job } from './job.js';
import { Lifetime } from './lifetime.js';
import { type DetourMap, Detours } from './order/detours.js';
import { keyReader } from './order/keys.js';
import { Lanes } from './order/lanes.js';
import { OutcomePolicy } from './outcome.js';
import { Parker } from './parker.js';
import type { PauseSwitch } from './pause-switch.js';
import { composePipe } from './pipe.js';
import type { RateLimiter } from './rate-limiter.js';
import type { Replier } from './replier.js';
import { Settler } from './settler.js';
import type { Invokers } from './stages/convert.js';
import { StatusReader } from './status.js';

/** How long a handler whose delivery is lost keeps its slot, so that it does not meet its own message again. */
const GRACE = 5000;

/** A message must not run in the transaction or the trace of whoever has started its listener, or made way for it. */
const inOwnScope = AsyncLocalStorage.snapshot();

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
  readonly replier: Replier;
  readonly nestReplier: Replier;
  readonly returns: Returns;
  readonly parking: Parking;
  readonly units: UnitsOfWork;
  /** Set by an application that has one, before any listener is made. */
  database?: ListenerDatabase;
  readonly delays: {
    listensTo(queues: readonly string[]): void;
    readonly sawUnattended: UnattendedHook;
    readonly repeats: Repeats;
    earliness(message: Message): number;
  };
}

/** What stays the same from one start of a listener to the next. */
export interface ListenerPlan {
  readonly listenerId: string;
  readonly queues: readonly string[];
  readonly settings: ListenerSettings;
  readonly table: HandlerTable;
  readonly invokers: Invokers;
  readonly history: History;
  readonly detours: DetourMap;
  readonly pauseSwitch: PauseSwitch;
  readonly limiter: RateLimiter | undefined;
}

/** The parts of one run of a listener that its start and its stop deal with. */
export interface Assembly {
  readonly intake: Intake;
  readonly backlog: Backlog;
  readonly dispatcher: Dispatcher;
  readonly settler: Settler;
  readonly parker: Parker;
  readonly markers: Markers;
  readonly statusReader: StatusReader;
  readonly breaker: Breaker | undefined;
  /** Looks whether more messages can be taken. It may be called from anywhere. */
  goOn(): void;
}

/** Joins intake, backlog, dispatcher, pipe and settler, in the order in which a message meets them. */
export function assemble(plan: ListenerPlan, shared: ListenerParts, work: WorkTracker, lifetime: Lifetime): Assembly {
  const { listenerId, queues, settings, table, invokers, history, pauseSwitch, limiter } = plan;
  const { logger, events, clock, topology, returns, parking, interceptors, units } = shared;
  const { consumerLink: link, publisherLink } = shared;
  const { recoverer, batch, concurrency, orderBy, rateLimit } = settings;
  const { maxDecompressedBytes } = shared.conversion;
  const [open, replier] = settings.envelope ? [openEnvelope, shared.nestReplier] : [undefined, shared.replier];
  const { admitting } = work.of;
  const pump = (): void => dispatcher.pump();
  const review = (): void => intake.review();
  const pumpSoon = (): void => inOwnScope(queueMicrotask, pump);
  const goOn = (): void => {
    admitting.begin();
    // Those that have waited in the pipe come first, and need a few promise jobs to get in line.
    inOwnScope(setImmediate, () => {
      dispatcher.progressAt = clock.now();
      pump();
      review();
      admitting.end();
    });
  };
  const readKey = orderBy && keyReader(orderBy, table, invokers);
  const putBack = (deliveries: readonly Delivery[]): void => (lanes ?? batcher)?.putBack(deliveries);
  const onUnreadable = (delivery: Delivery, error: unknown): void =>
    settler.settle(delivery, policy.unreadable(delivery.message, error));

  const log = new FailureLog(listenerId, settings.retry.maxAttempts, logger, events);
  const policy = new OutcomePolicy(settings);
  const parker = new Parker({ parking, recoverer, log, work, clock, lifetime, publisherLink, onFailure: review });
  const settler = new Settler({
    settings,
    replier,
    returns,
    parker,
    history,
    log,
    work,
    clock,
    putBack: orderBy && putBack,
  });

  const markers = new Markers(link);
  const waitingForTrial = new Activity();
  const blame = new Blame(history, batch !== undefined, clock, log);
  const outliving = queues.filter((queue) => !topology.queue(queue)?.exclusive);
  const redeliveries = new Map(outliving.map((queue) => [queue, new RedeliveryMarker(queue, markers)]));
  const detours = readKey && new Detours({ byKey: plan.detours, readKey, open, maxDecompressedBytes, clock });
  const screening = new Screening({
    ...{ history, returns, settler, redeliveries, admitting, detours },
    repeats: shared.delays.repeats,
    onScreened: pump,
  });

  const backlog = new Backlog({
    ...{ maxDecompressedBytes, open, admitting, onUnreadable },
    isHeld: () => screening.renewing.count > 0,
    exchangesStale: (delivery) => queues.length > 1 && intake.exchangeIfStale(delivery),
    onSplit: (delivery) => screening.passOn(delivery),
    onReady: pump,
  });

  const ordering = { backlog, admitting, onUnreadable, onReady: pumpSoon, isBatch: batch !== undefined };
  // A stage of the application's may change a message before it is converted.
  const lanes =
    readKey && new Lanes({ ...ordering, readKey, concurrency, reusesPayload: settings.stages.length === 0 });
  const batcher = batch && new Batcher(lanes ?? backlog, batch, clock, pump);
  const source = batcher ?? lanes ?? backlog;
  const breaker =
    settings.breaker &&
    new Breaker({ listenerId, settings: settings.breaker, clock, logger, events, onWantsMore: goOn });
  const admits = (): boolean => (!pauseSwitch.isOn && (breaker?.admits ?? true)) || lifetime.isEnding;

  const pauseIntake = (reason: string = 'a stage has paused it'): (() => void) => {
    const resume = lifetime.isEnding ? undefined : dispatcher.pause(reason);
    return (): void => {
      resume?.();
      pumpSoon();
    };
  };
  const piping = { listenerId, settings, table, invokers, interceptors, units, replier, policy, settler, clock, log };

  const dispatcher: Dispatcher = new Dispatcher({
    source: { take: () => (admits() ? source.take() : undefined) },
    observer: lanes,
    pipe: composePipe({
      ...piping,
      ...{
        markers,
        renewing: screening.renewing,
        waitingForTrial,
        pauseIntake,
        pauseSwitch,
        limiter,
        breaker,
        timedCalls: work.of.timed,
      },
      database: shared.database,
      putBack: (lanes ?? breaker) && putBack,
      dangerTo: (delivery: Delivery): number => intake.dangerTo(delivery),
    }),
    ...{ concurrency, clock, work },
    onOutcome(job: Job, outcome: Outcome, deliveries: readonly Delivery[], time: number): void {
      blame.finished(deliveries, time);
      for (const delivery of job.deliveries) settler.settle(delivery, outcome);
      if (!settings.adaptsPrefetch) return;
      const { source, whole } = deliveries[0] as Delivery;
      // Messages that wait for the rate limit must not pile up here.
      const least = rateLimit ? (concurrency * rateLimit.per) / rateLimit.max : 0;
      source?.worked((Math.max(time, least) / deliveries.length) * (whole?.items?.length ?? 1));
    },
  });

  const intake: Intake = new Intake({
    ...{ listenerId, queues, settings, link, topology, clock, logger, events, lifetime },
    ...{ backlog, screening, history, returns, redeliveries, admitting, reconnect: shared.settings.reconnect },
    read: (message: Message): Message => asSent(message, shared.delays.sawUnattended),
    earliness: (message: Message): number =>
      publisherLink.blocked === undefined ? shared.delays.earliness(message) : 0,
    breaker,
    isParkingStuck: () => parker.failure !== undefined,
    onConnected({ heartbeat }: Connection): void {
      blame.heartbeat = heartbeat;
    },
    onArrival: pump,
    onLoss(held: readonly Delivery[], ackTimeout: number | undefined, end: () => void): void {
      const hung = blame.lost(held, ackTimeout, publisherLink.blocked !== undefined);
      if (ackTimeout !== undefined) {
        statusReader.timedOut(ackTimeout);
        intake.suspectAckTimeout(ackTimeout);
      }
      end();
      backlog.remove((delivery) => delivery.lifetime.isOver);
      lanes?.dropLost();
      const grace = Math.min(GRACE, (ackTimeout ?? Number.POSITIVE_INFINITY) / 4);
      dispatcher.dropLost((delivery) => (hung.has(delivery) ? 0 : grace));
    },
  });

  const statusReader: StatusReader = new StatusReader({
    ...{ intake, dispatcher, lanes, parker, waitingForTrial, clock, stallTimeout: settings.stallTimeout },
    pausedBecause: () => (pauseSwitch.isOn ? 'the application has paused it' : breaker?.reason),
  });
  return { intake, backlog, dispatcher, settler, parker, markers, statusReader, breaker, goOn };
}
