/** The broker's source of time for delays, TTLs and the ack timeout. Heartbeats always follow real time. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /**
   * Calls back once, never synchronously, when `now()` has reached `time`, which may already be past.
   * Returns a function that cancels the call. A broker has at most one call scheduled at a time.
   */
  schedule(time: number, callback: () => void): () => void;
}

/** Waking this often notices a wall clock that jumped, and stays far below the 24 days that `setTimeout` can take. */
const LONGEST_SLEEP = 10_000;

export const systemClock: Clock = {
  now: Date.now,
  schedule(time: number, callback: () => void): () => void {
    const sleep = (): NodeJS.Timeout => setTimeout(wake, Math.max(1, Math.min(time - Date.now(), LONGEST_SLEEP)));
    // `Date.now` rounds down, so a wait is whole only once the last millisecond is over.
    const wake = (): void => {
      if (Date.now() > time) callback();
      else timer = sleep();
    };
    let timer = sleep();
    return () => clearTimeout(timer);
  },
};
