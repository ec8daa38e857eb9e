import type { ListenerSettings } from '../../options/types.js';
import type { Outcome } from '../../strategies.js';
import { type Eventually, onAbort } from '../../support/async.js';
import { type Clock, pause as sleep } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { Job, Stage, Step } from '../job.js';
import { HELD_BACK, LEAVE } from '../outcome.js';
import type { PauseSwitch } from '../pause-switch.js';
import type { Permit, RateLimiter } from '../rate-limiter.js';

export interface GateParts {
  readonly settings: ListenerSettings;
  readonly pause: PauseSwitch;
  readonly limiter: RateLimiter | undefined;
  readonly clock: Clock;
  /** Milliseconds for which the broker may take the message back in the middle of a call. */
  dangerTo(delivery: Delivery): number;
}

/**
 * Holds each attempt back while the listener is paused or at its rate limit, or while the ack timeout is about to strike,
 * which would repeat the call. Waiting jobs keep their slots, and so their order.
 */
export function gateStage({ settings, pause, limiter, clock, dangerTo }: GateParts): Stage {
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

  async function wait(job: Job): Promise<Permit | undefined> {
    const { lifetime, canBeLeft } = job.first;
    for (;;) {
      await pause.whileOn(lifetime.endingSignal);
      const permit = await limiter?.acquire(canBeLeft ? lifetime.endingSignal : lifetime.endedSignal);
      const danger = dangerTo(job.first);
      // What a stopping listener cannot hand back, it must handle.
      if ((!pause.isOn && danger === 0) || lifetime.isEnding) return permit;
      permit?.giveBack();
      if (danger > 0) await sleep(danger, lifetime.endingSignal, clock);
    }
  }

  async function waitAndPass(job: Job, next: Step): Promise<Outcome> {
    const permit = await job.slot.rest(job.deliveries, wait(job), 'keep');
    const isGivenUp = job.first.abandoned || job.first.settled;
    // Another that was let through with it may have paused the listener.
    const isPaused = pause.isOn && !job.first.lifetime.isEnding;
    if (!isGivenUp && !isPaused && !job.mustHoldBack?.()) return pass(job, permit, next);
    permit?.giveBack();
    if (!isGivenUp && isPaused) return waitAndPass(job, next);
    return isGivenUp ? LEAVE : HELD_BACK;
  }

  return (next) => (job) => {
    if (!holdsMessages && !pause.wasUsed && job.first.trouble === undefined) return next(job);
    if (pause.isOn || dangerTo(job.first) > 0) return waitAndPass(job, next);
    if (!limiter) return next(job);
    const permit = limiter.tryAcquire();
    return permit ? pass(job, permit, next) : waitAndPass(job, next);
  };
}
