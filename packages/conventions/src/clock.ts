/** A source of time that can be replaced, as the test kit does. One clock can serve a client and a broker. */
export interface Clock {
  /** Milliseconds. A broker stores times and a delayed message carries one, so those need them counted from 1970. */
  now(): number;
  /** Calls `task` once after `delay` milliseconds, never synchronously. Returns the function that cancels it. */
  schedule(delay: number, task: () => void): () => void;
  /** False where the broker keeps its own time. A client's delays then go by the system's clock. Default: true. */
  readonly movesBroker?: boolean;
}
