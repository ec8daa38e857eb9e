import type { RabbitInterceptor } from '../interceptor.js';
import type { ListenerSettings } from '../options/types.js';
import type { StageContext } from '../strategies.js';
import type { Activity } from '../support/activity.js';
import type { Clock } from '../support/time.js';
import type { ListenerDatabase } from '../transaction/listener-database.js';
import type { UnitsOfWork } from '../transaction/unit-of-work.js';
import type { Breaker } from './breaker/breaker.js';
import type { FailureLog } from './failure-log.js';
import type { HandlerTable } from './handler-table.js';
import type { Stage, Step } from './job.js';
import type { OutcomePolicy } from './outcome.js';
import type { Replier } from './replier.js';
import type { Settler } from './settler.js';
import { attemptsStage } from './stages/attempts.js';
import { type BatchesParts, batchesStage } from './stages/batches.js';
import { breakerStage } from './stages/breaker.js';
import { conflictsStage } from './stages/conflicts.js';
import { convertBatchStage, convertStage, type Invokers } from './stages/convert.js';
import { databaseOutageStage } from './stages/database-outage.js';
import { Failures } from './stages/failures.js';
import { type GateParts, gateStage } from './stages/gate.js';
import { inboxStage } from './stages/inbox.js';
import { invokeStep } from './stages/invoke.js';
import { ownStage } from './stages/own.js';
import { replyStage } from './stages/reply.js';
import { timedCall } from './stages/timeout.js';
import { type TrialParts, trialStage } from './stages/trial.js';
import { unitOfWorkStage } from './stages/unit-of-work.js';

export interface PipeParts extends GateParts, TrialParts {
  readonly listenerId: string;
  readonly settings: ListenerSettings;
  readonly table: HandlerTable;
  readonly invokers: Invokers;
  readonly interceptors: readonly RabbitInterceptor[];
  readonly units: UnitsOfWork;
  readonly database: ListenerDatabase | undefined;
  readonly replier: Replier;
  readonly policy: OutcomePolicy;
  readonly settler: Settler;
  readonly clock: Clock;
  readonly log: FailureLog;
  readonly pauseIntake: StageContext['pauseIntake'];
  readonly breaker: Breaker | undefined;
  readonly putBack: BatchesParts['putBack'];
  readonly timedCalls: Activity;
}

/** Composes one listener's stages, outermost first. A stage that nobody asked for is not in the pipe. */
export function composePipe(parts: PipeParts): Step {
  const { listenerId, settings, table, invokers, interceptors, database, policy, settler, log } = parts;
  const { batch, retry } = settings;
  const inbox = settings.inbox && database;
  const units = inbox ? inbox.units : parts.units;
  const transacted = settings.transacted || inbox;
  const failures = new Failures(policy, settings.errorHandler, log);
  const stages: (Stage | false | undefined)[] = [
    batch && batchesStage(parts),
    retry.blocking && attemptsStage(parts.clock, log),
    parts.breaker && breakerStage(parts.breaker, retry.blocking, parts.clock),
    database && databaseOutageStage(database),
    inbox && conflictsStage,
    gateStage(parts),
    settings.ackMode !== 'none' && trialStage(parts),
    ...settings.stages.map((stage) => ownStage(stage, listenerId, policy, parts.pauseIntake)),
    transacted && unitOfWorkStage(units, failures),
    batch ? convertBatchStage(table, invokers, policy, settler) : convertStage(table, invokers, policy),
    inbox && inboxStage(inbox, parts),
    transacted && replyStage(parts.replier, units, policy),
  ];
  const timed = settings.timeout > 0 ? timedCall(settings.timeout, parts.clock, parts.timedCalls, units) : undefined;
  const invoke = invokeStep({ listenerId, settings, interceptors, units, policy, failures, settler, timed });
  return stages.reduceRight<Step>((next, stage) => (stage ? stage(next) : next), invoke);
}
