import { RetryAfterError } from '../../errors.js';
import type { Outcome } from '../../strategies.js';
import { andThen } from '../../support/async.js';
import { type Clock, pause } from '../../support/time.js';
import type { Breaker } from '../breaker/breaker.js';
import type { Summons } from '../breaker/waiting-room.js';
import { Job, type Stage, type Step } from '../job.js';
import { giveUp } from '../outcome.js';

/** One attempt that has been made. */
interface Tried {
  readonly job: Job;
  readonly call: number;
  readonly outcome: Outcome;
}

/** Keeps a message from spending its attempts, and from being parked, while its failure may be that of an outage. */
export function breakerStage(breaker: Breaker, isBlocking: boolean, clock: Clock): Stage {
  const { evidence } = breaker;
  const isOpen = (): boolean => !breaker.isClosed;

  /** Returns whether the message is to wait for the breaker, in place of its outcome. */
  function judge({ job, call, outcome }: Tried): boolean {
    const { first, result } = job;
    if (result === 'succeeded') breaker.succeeded(first, call);
    if (outcome.kind === 'split') evidence.batchFailed(job.deliveries, call);
    if (result !== 'failed' || !('error' in outcome) || first.lifetime.isOver) return false;
    // A caller does not wait, and another attempt after a commit would repeat its sends.
    const canWait = (outcome.kind === 'retry' || outcome.kind === 'park') && !job.unit?.mayHaveCommitted;
    const isLast = canWait && outcome.kind === 'park';
    // A listener that is stopping cannot wait to compare, and leaves that to the next.
    if (first.lifetime.isEnding) return isLast;
    const waits = breaker.failed(first, call, outcome.error, isLast) && canWait;
    const failing = first.trouble?.failing;
    if (!waits && !isBlocking && outcome.kind === 'retry' && failing) evidence.sentAway(first, failing);
    return waits;
  }

  function wait({ first, deliveries, slot }: Job, place: number, tried: Tried | undefined): Promise<Summons> {
    const error = tried && 'error' in tried.outcome ? tried.outcome.error : undefined;
    const asked = breaker.isClosed && error instanceof RetryAfterError ? error.delay : 0;
    const summoned = breaker.wait(deliveries, place);
    const due = asked > 0 ? pause(asked, first.lifetime.endingSignal, clock).then(() => summoned) : summoned;
    return slot.rest(deliveries, due, 'free');
  }

  async function attempt({ first, deliveries, slot }: Job, isProbe: boolean, next: Step): Promise<Tried> {
    const failing = evidence.of(first);
    if (failing?.opening) {
      first.setAttempts(failing.attempts);
      first.note({ attempts: failing.attempts });
    }
    const job = new Job(deliveries, slot);
    if (!isProbe) job.mustHoldBack = isOpen;
    const call = evidence.nextCall();
    return { job, call, outcome: await next(job) };
  }

  /** `made` is the attempt that has just failed, if any. */
  async function guard(job: Job, next: Step, made?: Tried): Promise<Outcome> {
    const place = made?.call ?? evidence.nextCall();
    for (let tried = made, isProbe = false; ; ) {
      // A batch loses the messages that cannot be read.
      if (tried) job.deliveries = tried.job.deliveries;
      const called: Tried | undefined = tried?.job.result === 'held-back' ? undefined : tried;
      const waits: boolean = called ? judge(called) : isOpen();
      const { first } = job;
      const waiting = waits && !first.lifetime.isEnding ? wait(job, place, called) : undefined;
      // It is back in the room by now, so that the next probe is another.
      if (isProbe) breaker.probed(called?.job.result !== undefined || called?.outcome.kind === 'split');
      if (called && !waits) return called.outcome;
      isProbe = (await waiting) === 'probe';
      if (!job.keepWanted() || (waits && job.first.lifetime.isEnding)) {
        if (isProbe) breaker.probed(false);
        return giveUp(job.first);
      }
      // Others that were let go before it may have opened the breaker again.
      tried = isProbe || breaker.isClosed ? await attempt(job, isProbe, next) : undefined;
    }
  }

  return (next) => (job) => {
    if (!breaker.isClosed || evidence.of(job.first)) return guard(job, next);
    const call = evidence.nextCall();
    job.mustHoldBack = isOpen;
    return andThen(next(job), (outcome) => {
      if (job.result !== 'succeeded') return guard(job, next, { job, call, outcome });
      breaker.succeeded(job.first, call);
      return outcome;
    });
  };
}
