import type { Outcome } from '../../strategies.js';
import { andThen, until } from '../../support/async.js';
import type { ListenerDatabase } from '../../transaction/listener-database.js';
import { Job, type Stage, type Step } from '../job.js';
import { giveUp } from '../outcome.js';

/** Has a message that failed for want of the database wait until that is back, without spending an attempt. */
export function databaseOutageStage(database: ListenerDatabase): Stage {
  async function waitOut(job: Job, failed: Outcome, next: Step): Promise<Outcome> {
    let outcome = failed;
    while (isFailure(outcome) && !job.unit?.mayHaveCommitted && (await database.isOutage(outcome.error))) {
      job.result = undefined;
      await job.slot.rest(job.deliveries, until(job.first.lifetime.endingSignal, database.whenBack()), 'keep');
      if (job.first.lifetime.isEnding || !job.keepWanted()) return giveUp(job.first);
      const again = new Job(job.deliveries, job.slot);
      outcome = await next(again);
      job.takeOver(again);
    }
    return outcome;
  }

  return (next) => (job) =>
    andThen(next(job), (outcome) => (isFailure(outcome) ? waitOut(job, outcome, next) : outcome));
}

/** A request's caller is told at once. */
function isFailure(outcome: Outcome): outcome is Extract<Outcome, { kind: 'retry' | 'park' | 'split' }> {
  return outcome.kind === 'retry' || outcome.kind === 'park' || outcome.kind === 'split';
}
