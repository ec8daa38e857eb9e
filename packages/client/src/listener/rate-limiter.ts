import type { RateLimitOptions } from '../options/types.js';
import { onAbort } from '../support/async.js';
import { Fifo } from '../support/fifo.js';
import type { Clock } from '../support/time.js';

/** The right to call the handler once. It counts against the limit from now until a window after that call. */
export class Permit {
  isOpen = true;

  constructor(private readonly settle: (wasUsed: boolean) => void) {}

  use(): void {
    this.end(true);
  }

  readonly giveBack = (): void => this.end(false);

  private end(wasUsed: boolean): void {
    if (this.isOpen) this.settle(wasUsed);
    this.isOpen = false;
  }
}

/** Allows no more than `max` calls in any window of `per`, to those who ask in their order. */
export class RateLimiter {
  /** When each call of the last window was made. */
  private readonly calls = new Fifo<number>();
  private readonly waiters = new Set<(permit: Permit) => void>();
  private openPermits = 0;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly limit: Required<RateLimitOptions>,
    private readonly clock: Clock,
  ) {}

  tryAcquire(): Permit | undefined {
    return this.waiters.size === 0 ? this.issue() : undefined;
  }

  /** Resolves to `undefined` if `signal` fires first. */
  acquire(signal: AbortSignal): Promise<Permit | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const waiter = (permit?: Permit): void => {
        this.waiters.delete(waiter);
        detach();
        resolve(permit);
      };
      const detach = onAbort(signal, () => {
        waiter();
        if (this.waiters.size === 0) this.stopTimer();
      });
      this.waiters.add(waiter);
      this.serve();
    });
  }

  private issue(): Permit | undefined {
    const { calls, limit } = this;
    const now = this.clock.now();
    while ((calls.peek() ?? now) + limit.per <= now) calls.shift();
    if (calls.length + this.openPermits >= limit.max) return undefined;
    this.openPermits++;
    return new Permit(this.settle);
  }

  private readonly settle = (wasUsed: boolean): void => {
    this.openPermits--;
    if (wasUsed) this.calls.push(this.clock.now());
    if (this.waiters.size > 0) this.serve();
  };

  private serve(): void {
    for (const waiter of this.waiters) {
      const permit = this.issue();
      if (!permit) break;
      waiter(permit);
    }
    const oldest = this.calls.peek();
    if (this.waiters.size === 0 || oldest === undefined) this.stopTimer();
    else this.cancelTimer ??= this.clock.schedule(Math.ceil(oldest + this.limit.per - this.clock.now()), this.onTime);
  }

  private readonly onTime = (): void => {
    this.cancelTimer = undefined;
    this.serve();
  };

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
