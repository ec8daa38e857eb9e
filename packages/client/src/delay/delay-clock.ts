import { type Clock, systemClock } from '../support/time.js';

/** The time that due times are written in. Other processes read them, so it counts from 1970. */
export interface DelayClock extends Clock {
  /** Whether it moves by itself. A test's may stand still. */
  readonly isSystem: boolean;
  dueAfter(delay: number): number;
}

export function delayClock(injected: Clock | undefined): DelayClock {
  if (injected && injected.movesBroker !== false) {
    return {
      isSystem: false,
      now: (): number => injected.now(),
      schedule: (delay: number, task: () => void): (() => void) => injected.schedule(delay, task),
      dueAfter: (delay: number): number => Math.ceil(injected.now() + delay),
    };
  }
  // `Date.now()` rounds down, so a millisecond is left in hand.
  return {
    ...systemClock,
    isSystem: true,
    now: (): number => Date.now(),
    dueAfter: (delay: number): number => Date.now() + 1 + delay,
  };
}
