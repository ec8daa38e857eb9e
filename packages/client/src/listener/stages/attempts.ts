import type { Outcome } from '../../strategies.js';
import { andThen } from '../../support/async.js';
import { type Clock, pause } from '../../support/time.js';
import type { FailureLog } from '../failure-log.js';
import { Job, type Stage, type Step } from '../job.js';
import { LEAVE } from '../outcome.js';

/** Waits in the listener between attempts. Each converts the message anew, since the last may have changed the payload. */
export function attemptsStage(clock: Clock, log: FailureLog): Stage {
  /** Resolves to false if the listener gave the message up meanwhile. */
  function rest({ first, deliveries, slot }: Job, delay: number): Promise<boolean> {
    return slot.rest(deliveries, pause(delay, first.lifetime.endingSignal, clock));
  }

  async function retry(job: Job, failed: Outcome, next: Step): Promise<Outcome> {
    const { first } = job;
    let outcome = failed;
    while (outcome.kind === 'retry' && !first.lifetime.isOver) {
      log.retried(first, outcome);
      first.note({ attempts: outcome.attempt, nextAttemptAt: clock.now() + outcome.delay });
      const waited = await rest(job, outcome.delay);
      if (first.settled) return LEAVE;
      if (!waited || first.lifetime.isOver) return first.canHandBack ? LEAVE : { kind: 'park', error: outcome.error };
      first.setAttempts(outcome.attempt);
      outcome = await next(new Job(job.deliveries, job.slot));
    }
    return outcome;
  }

  return (next) => {
    const attempt: Step = (job) =>
      andThen(next(job), (outcome) =>
        outcome.kind === 'retry' && job.deliveries.length === 1 ? retry(job, outcome, next) : outcome,
      );
    return (job) => {
      // A wait that the ack timeout or a lost connection cut short goes on.
      const due = job.first.trouble?.nextAttemptAt;
      if (due === undefined || due <= clock.now()) return attempt(job);
      return rest(job, due - clock.now()).then((waited) => (waited ? attempt(job) : LEAVE));
    };
  };
}
