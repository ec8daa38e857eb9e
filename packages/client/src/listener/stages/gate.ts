import type { ListenerSettings } from '../../options/types.js';
import type { Outcome } from '../../strategies.js';
import { type Eventually, onAbort } from '../../support/async.js';
import { type Clock, pause } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { Job, Stage, Step } from '../job.js';
import { giveUp, LEAVE } from '../outcome.js';
import type { PauseSwitch } from '../pause-switch.js';
import type { Permit, RateLimiter } from '../rate-limiter.js';

export interface GateParts {
  readonly settings: ListenerSettings;
  readonly pauseSwitch: PauseSwitch;
  readonly limiter: RateLimiter | undefined;
  readonly clock: Clock;
  /** Milliseconds for which the broker may take the message back in the middle of a call. */
  dangerTo(delivery: Delivery): number;
}

/**
 * Holds each attempt back while the listener is paused or at its rate limit, or while the ack timeout is about to strike,
 * which would repeat the call. Waiting jobs keep their slots, and so their order.
 */
export function gateStage({ settings, pauseSwitch, limiter, clock, dangerTo }: GateParts): Stage {
  const holdsMessages = Boolean(limiter || settings.breaker || settings.orderBy);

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

  async function wait({ first }: Job): Promise<Permit | undefined> {
    const { endingSignal } = first.lifetime;
    for (;;) {
      await pauseSwitch.whileOn(endingSignal);
      const permit = await limiter?.acquire(endingSignal);
      const danger = dangerTo(first);
      if ((!pauseSwitch.isOn && danger === 0) || endingSignal.aborted) return permit;
      permit?.giveBack();
      if (danger > 0) await pause(danger, endingSignal, clock);
    }
  }

  async function waitAndPass(job: Job, next: Step): Promise<Outcome> {
    const { first } = job;
    const permit = await job.slot.rest(job.deliveries, wait(job), 'keep');
    const isStopping = first.lifetime.isEnding;
    const isWanted = job.keepWanted() && !(isStopping && job.first === first);
    // Another that was let through with it may have paused the listener.
    const waitsAgain = job.first !== first || pauseSwitch.isOn;
    if (isWanted && !waitsAgain && !job.mustHoldBack?.()) return pass(job, permit, next);
    permit?.giveBack();
    if (!isWanted) return giveUp(first);
    if (waitsAgain) return waitAndPass(job, next);
    job.result = 'held-back';
    return LEAVE;
  }

  return (next) => (job) => {
    if (!holdsMessages && !pauseSwitch.wasUsed && job.first.trouble === undefined) return next(job);
    if (pauseSwitch.isOn || (dangerTo(job.first) > 0 && !job.first.lifetime.isEnding)) return waitAndPass(job, next);
    if (!limiter) return next(job);
    const permit = limiter.tryAcquire();
    return permit ? pass(job, permit, next) : waitAndPass(job, next);
  };
}
