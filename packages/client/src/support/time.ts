import type { Clock } from '#conventions';
import { onAbort } from './async.js';

export type { Clock };

/** Node fires a longer timer at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: (): number => performance.now(),
  schedule(delay: number, task: () => void): () => void {
    const timer = setTimeout(task, Math.min(delay, LONGEST_TIMER));
    return (): void => clearTimeout(timer);
  },
};

/** Resolves to true after `delay`, or to false as soon as `signal` fires. */
export function pause(delay: number, signal: AbortSignal | undefined, clock: Clock = systemClock): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const end = (): void => {
      cancel();
      detach();
      resolve(!signal?.aborted);
    };
    const cancel = clock.schedule(delay, end);
    const detach = onAbort(signal, end);
  });
}

/** Waits for `work`, for `timeout` at most. Resolves to whether it ended in time. */
export function within(timeout: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = systemClock.schedule(Math.max(0, timeout), () => resolve(false));
    const end = (): void => {
      cancel();
      resolve(true);
    };
    work.then(end, end);
  });
}

/** A limit that is set, and may be brought forward, while work is already waited for. */
export class Deadline {
  /** On the scale of `performance.now()`. */
  at = Number.POSITIVE_INFINITY;
  private pass!: (inTime: false) => void;
  private readonly passed = new Promise<false>((resolve) => {
    this.pass = resolve;
  });
  private cancel: (() => void) | undefined;

  noLaterThan(at: number): void {
    if (at >= this.at) return;
    this.at = at;
    this.cancel?.();
    this.cancel = systemClock.schedule(Math.max(0, at - performance.now()), () => this.pass(false));
  }

  /** Resolves to whether `work` ended in time, and rejects if it failed in time. */
  meets(work: Promise<unknown>): Promise<boolean> {
    return Promise.race([work.then(() => true), this.passed]);
  }

  dispose(): void {
    this.cancel?.();
  }
}

/** How long to wait for the broker to answer a goodbye. Even past the deadline, the last acks get a moment to go out. */
export function goodbyeTimeout(deadline: number): number {
  return Math.min(Math.max(deadline - performance.now(), 100), 2000);
}

export interface Backoff {
  /** The first wait, in milliseconds. Default: 100 for `reconnect`. */
  initialInterval: number;
  /** Each wait is this many times the last. Default: 2 for `reconnect`. */
  multiplier: number;
  /** The longest wait, in milliseconds. Default: 5000 for `reconnect`. */
  maxInterval: number;
}

/** The wait after the given number of failures, counted from 1. */
export function backoffInterval({ initialInterval, multiplier, maxInterval }: Backoff, failures: number): number {
  return Math.ceil(Math.min(initialInterval && initialInterval * multiplier ** (failures - 1), maxInterval));
}

/** Between half the interval and all of it, so that clients which failed together do not return together. */
export function jitteredInterval(backoff: Backoff, failures: number): number {
  return (backoffInterval(backoff, failures) * (1 + Math.random())) / 2;
}
