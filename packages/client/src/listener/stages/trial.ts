import { AmqpError, hasCode } from '../../errors.js';
import { copyRecordOf } from '../../parking/copy-record.js';
import type { Outcome } from '../../strategies.js';
import type { Activity } from '../../support/activity.js';
import { ignore, until } from '../../support/async.js';
import { within } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import { timeEachRun } from '../guilt/block-timer.js';
import { fingerprintOf } from '../guilt/fingerprint.js';
import { type Markers, markerName } from '../guilt/markers.js';
import { isTrialLockTaken, takeTrialLock } from '../guilt/trial-lock.js';
import { watchForUncaught } from '../guilt/uncaught.js';
import type { Job, Stage, Step } from '../job.js';
import { LEAVE } from '../outcome.js';
import type { PauseSwitch } from '../pause-switch.js';

/** Deaths of the process while a message ran alone, after which it is parked. */
const STRIKES = 3;
const LONGEST_MANUAL_WAIT = 30_000;

/** A crash during a renewal, or as a delay ends, leaves two copies. */
function mayHaveTwin(delivery: Delivery): boolean {
  const { message } = delivery.whole ?? delivery;
  return copyRecordOf(message).queue !== undefined || message.properties.receivedDelay !== undefined;
}

export interface TrialParts {
  readonly markers: Markers;
  readonly waitingForTrial: Activity;
  readonly pauseSwitch: PauseSwitch;
  readonly renewing: Activity;
}

/** Runs a suspect alone, under a marker that is left behind if the process dies. Three of those, and it is parked. */
export function trialStage({ markers, waitingForTrial, pauseSwitch, renewing }: TrialParts): Stage {
  let unacknowledged: Delivery | undefined;

  async function countDeaths(delivery: Delivery, nameOf: (death: number) => string): Promise<number> {
    const exists = async (death: number): Promise<boolean> =>
      (await markers.find(nameOf(death)).catch(ignore)) !== undefined;
    let deaths = mayHaveTwin(delivery) && (await exists(STRIKES)) ? STRIKES : 0;
    while (deaths < STRIKES && (await exists(deaths + 1))) deaths++;
    return deaths;
  }

  /** The last marker stays for a twin, which need not prove its guilt again. */
  function clearOnceSettled(delivery: Delivery, deaths: number, nameOf: (death: number) => string): void {
    const last = Math.min(deaths, mayHaveTwin(delivery) ? STRIKES - 1 : STRIKES);
    const clear = (): void => {
      for (let death = last; death > 0; death--) void markers.remove(nameOf(death));
    };
    // The ack goes out in that tick, and must come first.
    (delivery.whole ?? delivery).whenSettled(() => process.nextTick(clear));
  }

  async function call(job: Job, next: Step): Promise<Outcome> {
    const { first } = job;
    const noteRun = (length: number): void => {
      if (length > (first.trouble?.ownBlock ?? 0)) first.note({ ownBlock: length });
    };
    job.slot.handOver(job.deliveries);
    const timed = first.trouble?.spannedBlock ? timeEachRun(() => next(job), noteRun) : undefined;
    const outcome = await until(first.lifetime.endedSignal, Promise.resolve(timed?.result ?? next(job)));
    timed?.stop();
    return outcome ?? LEAVE;
  }

  /** Under manual acks, its work may go on after the handler has returned. */
  async function awaitAcknowledgment(delivery: Delivery): Promise<void> {
    // A handler that gathers messages before it acknowledges any must not wait that long for each.
    if (
      !delivery.needsHandler ||
      delivery.lifetime.isEnding ||
      (unacknowledged?.needsHandler && !unacknowledged.abandoned)
    )
      return;
    const acknowledged = new Promise<void>((resolve) => delivery.whenSettled(resolve));
    const isOver = await within(LONGEST_MANUAL_WAIT, until(delivery.lifetime.endingSignal, acknowledged));
    unacknowledged = isOver ? undefined : delivery;
  }

  async function tryAlone(job: Job, next: Step): Promise<Outcome | 'put-off'> {
    const { first } = job;
    const fingerprint = fingerprintOf(first);
    const nameOf = (death: number): string => markerName(first.queue, `suspect.${fingerprint}.${death}`);
    const deaths = await countDeaths(first, nameOf);
    if (deaths + ((first.whole ?? first).trouble?.strikes ?? 0) >= STRIKES) {
      clearOnceSettled(first, deaths, nameOf);
      const message = `The process died ${STRIKES} times while it handled this message and no other.`;
      return { kind: 'park', error: new AmqpError('PROCESS_DIED', message) };
    }
    const marker = nameOf(deaths + 1);
    await markers.set(marker).catch(ignore);
    // Getting here took time, in which a pause may have begun, or messages have come that are on their last return.
    const isTooSoon = (pauseSwitch.isOn || renewing.count > 0) && !first.lifetime.isEnding;
    if (isTooSoon) return markers.remove(marker).then(() => 'put-off');
    first.note({ markedDeaths: deaths });
    const hasThrown = watchForUncaught();
    // One that goes back without its turn keeps its record.
    if (!first.abandoned) clearOnceSettled(first, deaths, nameOf);
    const outcome = first.abandoned ? LEAVE : await call(job, next);
    if (outcome.kind === 'leave') await awaitAcknowledgment(first);
    const isCutShort = hasThrown() && hasCode(first.lifetime.endedSignal.reason, 'SHUTDOWN');
    if (!isCutShort) void markers.remove(marker);
    return outcome;
  }

  async function underLock(job: Job, next: Step): Promise<Outcome | 'put-off'> {
    const { lifetime, canBeLeft } = job.first;
    const mustWait = isTrialLockTaken();
    const locking = takeTrialLock();
    const locked = until(canBeLeft ? lifetime.endingSignal : lifetime.endedSignal, locking);
    try {
      job.slot.handOver([]);
      // Another listener's suspect may run for long, and this listener's other messages need not wait for it.
      const isLocked = await (mustWait ? job.slot.rest(job.deliveries, waitingForTrial.track(locked)) : locked);
      if (!isLocked || lifetime.isOver) return LEAVE;
      job.slot.handOver([]);
      // Its markers may wait for a connection, and the lock must not.
      return (await until(lifetime.endedSignal, tryAlone(job, next))) ?? LEAVE;
    } finally {
      void locking.then((release) => release());
    }
  }

  /** A suspect that is put off leaves the lock to others meanwhile. */
  async function trial(job: Job, next: Step): Promise<Outcome> {
    const outcome = await underLock(job, next);
    if (outcome !== 'put-off') return outcome;
    const { endingSignal } = job.first.lifetime;
    const mayGoOn = Promise.all([pauseSwitch.whileOn(endingSignal), until(endingSignal, renewing.idle())]);
    await job.slot.rest(job.deliveries, mayGoOn, 'keep');
    return trial(job, next);
  }

  return (next) => (job) => (job.first.trouble?.suspect ? trial(job, next) : next(job));
}
