import type { Clock } from '#conventions';

/** Waking this often notices a wall clock that jumped, and stays far below the 24 days that `setTimeout` can take. */
const LONGEST_SLEEP = 10_000;

/** Stored deadlines must mean the same after a restart, so the broker follows the date and not a monotonic timer. */
export const wallClock: Clock = {
  now: Date.now,
  schedule(delay: number, task: () => void): () => void {
    const time = Date.now() + delay;
    const sleep = (): NodeJS.Timeout => setTimeout(wake, Math.max(1, Math.min(time - Date.now(), LONGEST_SLEEP)));
    // `Date.now` rounds down, so a wait is whole only once the last millisecond is over.
    const wake = (): void => {
      if (Date.now() > time) task();
      else timer = sleep();
    };
    let timer = sleep();
    return () => clearTimeout(timer);
  },
};
