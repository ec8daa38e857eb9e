/** A source of time that can be replaced, as the test kit does. One clock can serve a client and a broker. */
export interface Clock {
  /** Milliseconds. A client takes any starting point; a broker stores times, and needs them counted from 1970. */
  now(): number;
  /** Calls `task` once after `delay` milliseconds, never synchronously. Returns the function that cancels it. */
  schedule(delay: number, task: () => void): () => void;
}
