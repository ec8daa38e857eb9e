import { syncBuiltinESMExports } from 'node:module';
import promises from 'node:timers/promises';
import { SimulatedClock } from './simulated-clock.js';

/** What Node's own timers follow while they are simulated. */
export const nodeClock = new SimulatedClock(Math.ceil(performance.now()));

class Timer {
  cancel = () => {};

  constructor(
    private readonly task: () => void,
    private readonly delay: number,
    private readonly repeats: boolean,
  ) {
    this.refresh();
  }

  refresh(): this {
    this.cancel();
    this.cancel = nodeClock.schedule(Math.max(1, Math.ceil(this.delay || 0)), () => {
      if (this.repeats) this.refresh();
      this.task();
    });
    return this;
  }

  ref = () => this;
  unref = () => this;
}

function sleep(delay: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', () => reject(signal.reason), { once: true });
    new Timer(() => resolve(value), delay, false);
  });
}

/**
 * The client times a few things by Node's timers, whatever its `clock`. A simulated half hour would pass within their
 * shortest wait, so they are simulated too. Returns the function that brings the real ones back.
 */
export function simulateNodeTimers(): () => void {
  const realClear = clearTimeout;
  const clear = (timer) => (timer instanceof Timer ? timer.cancel() : realClear(timer));
  const replacements: [object, string, unknown][] = [
    [globalThis, 'setTimeout', (task, delay, ...values) => new Timer(() => task(...values), delay, false)],
    [globalThis, 'setInterval', (task, delay, ...values) => new Timer(() => task(...values), delay, true)],
    [globalThis, 'clearTimeout', clear],
    [globalThis, 'clearInterval', clear],
    [promises, 'setTimeout', sleep],
    [performance, 'now', () => nodeClock.now()],
  ];
  const swap = () => {
    for (const entry of replacements) {
      const [owner, name, value] = entry;
      entry[2] = owner[name];
      owner[name] = value;
    }
    syncBuiltinESMExports();
  };
  swap();
  return swap;
}
