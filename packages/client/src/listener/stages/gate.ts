import type { Outcome } from '../../strategies.js';
import { type Eventually, onAbort } from '../../support/async.js';
import type { Job, Stage, Step } from '../job.js';
import { HELD_BACK, LEAVE } from '../outcome.js';
import type { PauseSwitch } from '../pause-switch.js';
import type { Permit, RateLimiter } from '../rate-limiter.js';

/** Holds each attempt back while the listener is paused or at its rate limit. Waiting jobs keep their slots, and so their order. */
export function gateStage(pause: PauseSwitch, limiter: RateLimiter | undefined): Stage {
  function pass(job: Job, permit: Permit | undefined, next: Step): Eventually<Outcome> {
    job.permit = permit;
    const outcome = next(job);
    if (!permit?.isOpen) return outcome;
    // A stage or a validation that never ends must not keep the permit for ever.
    const detach = onAbort(job.first.lifetime.endedSignal, permit.giveBack);
    return Promise.resolve(outcome).finally(() => {
      detach();
      permit.giveBack();
    });
  }

  async function wait(job: Job): Promise<Permit | undefined> {
    const { lifetime, canBeLeft } = job.first;
    for (;;) {
      await pause.whileOn(lifetime.endingSignal);
      const permit = await limiter?.acquire(canBeLeft ? lifetime.endingSignal : lifetime.endedSignal);
      // What a stopping listener cannot hand back, it must handle.
      if (!pause.isOn || lifetime.isEnding) return permit;
      permit?.giveBack();
    }
  }

  async function waitAndPass(job: Job, next: Step): Promise<Outcome> {
    const permit = await job.slot.rest(job.deliveries, wait(job), 'keep');
    const isGivenUp = job.first.abandoned || job.first.settled;
    if (!isGivenUp && !job.mustHoldBack?.()) return pass(job, permit, next);
    permit?.giveBack();
    return isGivenUp ? LEAVE : HELD_BACK;
  }

  return (next) => (job) => {
    if (pause.isOn) return waitAndPass(job, next);
    if (!limiter) return next(job);
    const permit = limiter.tryAcquire();
    return permit ? pass(job, permit, next) : waitAndPass(job, next);
  };
}
