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

export interface InvokeParts {
  readonly listenerId: string;
  readonly settings: ListenerSettings;
  /** More may be added while the listener runs. */
  readonly interceptors: readonly RabbitInterceptor[];
  readonly units: UnitsOfWork;
  readonly policy: OutcomePolicy;
  readonly failures: Failures;
  readonly settler: Settler;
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
}: InvokeParts): Step {
  const isManual = settings.ackMode === 'manual';

  function acknowledgmentOf(job: Job): Acknowledgment {
    return new Acknowledgment((verdict: Verdict): void => {
      job.isAcknowledged = true;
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
      const call = (): unknown => invoker.call(deliveries, payload, acknowledgment, signal);
      return aroundHandle(interceptors, context, unit ? () => callIn(unit, call) : call);
    };
    return invoker.takesSignal ? job.withSignal(run) : run();
  }

  return (job) => {
    const invoker = job.invoker as Invoker;
    const acknowledgment = isManual ? acknowledgmentOf(job) : undefined;
    try {
      const result =
        settings.errorHandler || job.unit || invoker.takesSignal || interceptors.length > 0
          ? callWrapped(job, invoker, acknowledgment)
          : invoker.call(job.deliveries, job.payload, acknowledgment);
      if (!isPromise(result)) return policy.succeeded(job.first.message, invoker.handler, result);
      return Promise.resolve(result).then(
        (value) => policy.succeeded(job.first.message, invoker.handler, value),
        (error: unknown) => failures.outcomeOf(job, error),
      );
    } catch (error) {
      return failures.outcomeOf(job, error);
    }
  };
}
