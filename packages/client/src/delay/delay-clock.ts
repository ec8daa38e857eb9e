import { type Clock, systemClock } from '../support/time.js';

/** The time that due times are written in. Other processes read them, so it counts from 1970. */
export interface DelayClock extends Clock {
  /** Messages that fall due within this time go out together, and so share the broker's writes to disk. */
  readonly grain: number;
  dueAfter(delay: number): number;
}

export function delayClock(injected: Clock | undefined): DelayClock {
  if (injected && injected.movesBroker !== false) {
    return {
      grain: 0,
      now: (): number => injected.now(),
      schedule: (delay: number, task: () => void): (() => void) => injected.schedule(delay, task),
      dueAfter: (delay: number): number => Math.ceil(injected.now() + delay),
    };
  }
  // `Date.now()` rounds down, so a millisecond is left in hand.
  return {
    ...systemClock,
    grain: 16,
    now: (): number => Date.now(),
    dueAfter: (delay: number): number => Date.now() + 1 + delay,
  };
}
