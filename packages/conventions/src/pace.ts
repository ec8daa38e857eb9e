import type { Clock } from './clock.js';

const SHORTEST_WAIT = 100;

/** Lets work through at so many a second. Time that goes unused is not made up for in a burst. */
export class Pace {
  private credit = 1;
  private countedAt: number;

  /** Throws a `RangeError` unless `rate` is above 0. */
  constructor(
    private readonly rate: number,
    private readonly clock: Clock,
    private readonly signal?: AbortSignal,
  ) {
    if (!(rate > 0)) throw new RangeError(`The rate must be a number of messages a second above 0, not ${rate}.`);
    this.countedAt = clock.now();
  }

  /** Waits until some may go, and resolves to how many: 0 once the signal has been aborted. */
  async allowance(): Promise<number> {
    if (this.rate === Infinity) return this.signal?.aborted ? 0 : Infinity;
    while (!this.signal?.aborted) {
      const now = this.clock.now();
      const most = 1 + (2 * SHORTEST_WAIT * this.rate) / 1000;
      this.credit = Math.min(most, this.credit + (Math.max(0, now - this.countedAt) * this.rate) / 1000);
      this.countedAt = now;
      if (this.credit >= 1) return Math.floor(this.credit);
      await this.pause(Math.max(SHORTEST_WAIT, Math.min(60_000, ((1 - this.credit) * 1000) / this.rate)));
    }
    return 0;
  }

  spend(count: number): void {
    this.credit -= count;
  }

  private pause(delay: number): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        cancel();
        this.signal?.removeEventListener('abort', end);
        resolve();
      };
      const cancel = this.clock.schedule(Math.ceil(delay), end);
      this.signal?.addEventListener('abort', end);
    });
  }
}
