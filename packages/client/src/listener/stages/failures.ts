import type { Outcome, RabbitListenerErrorHandler } from '../../strategies.js';
import type { Eventually } from '../../support/async.js';
import type { FailureLog } from '../failure-log.js';
import type { Invoker } from '../invoker.js';
import type { Job } from '../job.js';
import { isVerdict, LEAVE, type OutcomePolicy } from '../outcome.js';

/** Finds the outcome of a handler or a commit that has failed. The error handler is asked first. */
export class Failures {
  constructor(
    private readonly policy: OutcomePolicy,
    private readonly errorHandler: RabbitListenerErrorHandler | undefined,
    private readonly log: FailureLog,
  ) {}

  outcomeOf(job: Job, error: unknown): Eventually<Outcome> {
    const { errorHandler } = this;
    const { context } = job;
    job.result = undefined;
    if (!errorHandler || !context) return this.decide(job, error);
    const ask = async (): Promise<Outcome> => {
      try {
        const result = await errorHandler.handleError(error, context);
        return this.policy.succeeded(job.first.message, (job.invoker as Invoker).handler, result);
      } catch (thrown) {
        return this.decide(job, thrown);
      }
    };
    return ask();
  }

  private decide(job: Job, error: unknown): Outcome {
    const { first, deliveries, isAcknowledged, heldVerdicts } = job;
    const outcome = this.policy.failed(first.message, error, deliveries.length);
    if (outcome.kind !== 'split' && !isVerdict(error)) job.result = 'failed';
    // An acknowledgement that waits for the commit is rolled back with the rest.
    if (!isAcknowledged || heldVerdicts?.[0]?.kind === 'ack' || outcome.kind === 'refuse') return outcome;
    this.log.log('error', first, 'failed after it had settled its message', error);
    return LEAVE;
  }
}
