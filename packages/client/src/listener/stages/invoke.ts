import { AmqpRejectAndDontRequeueError, ImmediateRequeueAmqpError } from '../../errors.js';
import { aroundHandle, type RabbitInterceptor } from '../../interceptor.js';
import type { ListenerSettings } from '../../options/types.js';
import type { Outcome } from '../../strategies.js';
import { isPromise } from '../../support/async.js';
import type { UnitOfWork, UnitsOfWork } from '../../transaction/unit-of-work.js';
import { Acknowledgment, type Verdict } from '../acknowledgment.js';
import type { Invoker } from '../invoker.js';
import type { Job, Step } from '../job.js';
import { ACK, type OutcomePolicy } from '../outcome.js';
import type { Settler } from '../settler.js';
import type { Failures } from './failures.js';
import type { TimedCall } from './timeout.js';

export interface InvokeParts {
  readonly listenerId: string;
  readonly settings: ListenerSettings;
  /** More may be added while the listener runs. */
  readonly interceptors: readonly RabbitInterceptor[];
  readonly units: UnitsOfWork;
  readonly policy: OutcomePolicy;
  readonly failures: Failures;
  readonly settler: Settler;
  readonly timed: TimedCall | undefined;
}

function outcomeOf(verdict: Verdict): Outcome {
  if (verdict === 'ack') return ACK;
  if (verdict === 'requeue') return { kind: 'requeue', error: new ImmediateRequeueAmqpError() };
  return { kind: 'park', error: new AmqpRejectAndDontRequeueError() };
}

/** The end of the pipe: calls the handler, inside the interceptors. */
export function invokeStep({
  listenerId,
  settings,
  interceptors,
  units,
  policy,
  failures,
  settler,
  timed,
}: InvokeParts): Step {
  const isManual = settings.ackMode === 'manual';

  function acknowledgmentOf(job: Job): Acknowledgment {
    return new Acknowledgment((verdict: Verdict): void => {
      if (job.hasTimedOut) return;
      job.isAcknowledged = true;
      job.isRefused = verdict !== 'ack';
      if (job.heldVerdicts) job.heldVerdicts.push(outcomeOf(verdict));
      else for (const delivery of job.deliveries) settler.settle(delivery, outcomeOf(verdict));
    });
  }

  /** An interceptor or the error handler may forgive a failure, but what the failed call has sent must not go out. */
  async function callIn(unit: UnitOfWork, call: () => unknown): Promise<unknown> {
    try {
      return await units.enter(unit, call);
    } catch (error) {
      await unit.rollBack();
      throw error;
    }
  }

  function callHandler(job: Job, acknowledgment: Acknowledgment | undefined, signal?: AbortSignal): unknown {
    try {
      return (job.invoker as Invoker).call(job.deliveries, job.payload, acknowledgment, signal);
    } finally {
      // Counted from after the call, the window holds by the handler's own watch too.
      job.permit?.use();
    }
  }

  function succeeded(job: Job, result: unknown): Outcome {
    if (!job.isRefused) job.result = 'succeeded';
    return policy.succeeded(job.first.message, (job.invoker as Invoker).handler, result);
  }

  function callWrapped(job: Job, invoker: Invoker, acknowledgment: Acknowledgment | undefined): Promise<unknown> {
    const { first, deliveries, payload, unit } = job;
    const context = {
      listenerId,
      queue: first.queue,
      handler: invoker.handler.name,
      messages: deliveries.map((delivery) => delivery.content),
      payload,
      attempt: first.message.properties.retryCount + 1,
    };
    job.context = context;
    const run = (signal?: AbortSignal): Promise<unknown> => {
      const direct = (own: AbortSignal | undefined = signal): unknown => callHandler(job, acknowledgment, own);
      const call = timed ? (): unknown => timed(direct, signal, job) : (): unknown => direct();
      return aroundHandle(interceptors, context, unit ? () => callIn(unit, call) : call);
    };
    return invoker.takesSignal ? job.withSignal(run) : run();
  }

  return (job) => {
    const invoker = job.invoker as Invoker;
    const acknowledgment = isManual ? acknowledgmentOf(job) : undefined;
    try {
      const result =
        settings.errorHandler || timed || job.unit || invoker.takesSignal || interceptors.length > 0
          ? callWrapped(job, invoker, acknowledgment)
          : callHandler(job, acknowledgment);
      if (!isPromise(result)) return succeeded(job, result);
      return Promise.resolve(result).then(
        (value) => succeeded(job, value),
        (error: unknown) => failures.outcomeOf(job, error),
      );
    } catch (error) {
      return failures.outcomeOf(job, error);
    }
  };
}
