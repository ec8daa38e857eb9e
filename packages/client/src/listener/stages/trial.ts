import { AmqpError } from '../../errors.js';
import type { Outcome } from '../../strategies.js';
import { ignore, onAbort } from '../../support/async.js';
import type { Delivery } from '../delivery.js';
import { fingerprintOf } from '../guilt/fingerprint.js';
import { type Markers, markerName } from '../guilt/markers.js';
import { takeTrialLock } from '../guilt/trial-lock.js';
import type { Job, Stage, Step } from '../job.js';
import { LEAVE } from '../outcome.js';

/** Deaths of the process while a message ran alone, after which it is parked. */
const STRIKES = 3;

function until<T>(signal: AbortSignal, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const detach = onAbort(signal, () => resolve(undefined));
    if (signal.aborted) resolve(undefined);
    void work.then(resolve).finally(detach);
  });
}

/** Runs a suspect alone, under a marker that is left behind if the process dies. Three of those, and it is parked. */
export function trialStage(markers: Markers): Stage {
  // A crash can leave two copies of a message, and the second need not prove its guilt again.
  const convicted = new Set<string>();

  /** The markers of its earlier deaths go once it is settled. */
  async function countDeaths(delivery: Delivery, nameOf: (death: number) => string): Promise<number> {
    const found: string[] = [];
    const exists = async (name: string): Promise<boolean> => (await markers.find(name).catch(ignore)) !== undefined;
    while (found.length < STRIKES && (await exists(nameOf(found.length + 1)))) found.push(nameOf(found.length + 1));
    const whole = delivery.whole ?? delivery;
    const { onSettled } = whole;
    whole.onSettled = (): void => {
      onSettled?.();
      for (const name of found) void markers.remove(name);
    };
    return found.length;
  }

  async function tryAlone(job: Job, next: Step): Promise<Outcome> {
    const { first, slot } = job;
    const fingerprint = fingerprintOf(first);
    const nameOf = (death: number): string => markerName(first.queue, `suspect.${fingerprint}.${death}`);
    const deaths = await countDeaths(first, nameOf);
    if (convicted.has(fingerprint) || deaths + ((first.whole ?? first).trouble?.strikes ?? 0) >= STRIKES) {
      if (first.message.properties.messageId !== undefined) convicted.add(fingerprint);
      const message = `The process died ${STRIKES} times while it handled this message and no other.`;
      return { kind: 'park', error: new AmqpError('PROCESS_DIED', message) };
    }
    const marker = nameOf(deaths + 1);
    try {
      await markers.set(marker).catch(ignore);
      if (first.abandoned) return LEAVE;
      slot.handOver(job.deliveries);
      return (await until(first.lifetime.endedSignal, Promise.resolve(next(job)))) ?? LEAVE;
    } finally {
      void markers.remove(marker);
    }
  }

  async function trial(job: Job, next: Step): Promise<Outcome> {
    const { lifetime, canDeadLetter } = job.first;
    job.slot.handOver([]);
    const locking = takeTrialLock();
    try {
      const isLocked = await until(canDeadLetter ? lifetime.endingSignal : lifetime.endedSignal, locking);
      return (isLocked && (await until(lifetime.endedSignal, tryAlone(job, next)))) ?? LEAVE;
    } finally {
      void locking.then((release) => release());
    }
  }

  return (next) => (job) => (job.first.trouble?.suspect ? trial(job, next) : next(job));
}
