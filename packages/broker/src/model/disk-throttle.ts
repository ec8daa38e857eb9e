import type { Entry } from './entry.js';
import type { BrokerModel } from './model.js';
import { unwrittenWeight } from './store.js';

/** A commit is put together in one go, and a larger one would stall the broker. */
const MOST_UNFLUSHED = 8 * 2 ** 20;
/** More than the store lets publishers leave unwritten, so that moves alone can make room on a full disk. */
const MOST_UNFLUSHED_IN_ALARM = 96 * 2 ** 20;

/**
 * Keeps dead-lettering and the end of delays in step with the disk. A message that they read from it stays in memory
 * until it is written to its new place, and a whole backlog can fall due at once.
 */
export class DiskThrottle {
  private readonly limit: number;
  private readonly limitInAlarm: number;
  private readonly waiting = new Set<() => void>();
  private unflushed = 0;
  private flushing = false;

  constructor(private readonly model: BrokerModel) {
    this.limit = Math.min(MOST_UNFLUSHED, model.limits.memoryLimit / 4);
    this.limitInAlarm = Math.min(MOST_UNFLUSHED_IN_ALARM, model.limits.memoryLimit / 4);
  }

  /**
   * Whether the entry may be moved now. If not, `resume` is called after the next flush. `ahead` is the weight of those
   * that were admitted and have yet to move.
   */
  admits(entry: Entry, resume: () => void, ahead = 0): boolean {
    const { store, alarms } = this.model;
    if (!store) return true;
    const inAlarm = alarms.size > 0 && alarms.has('disk');
    if (inAlarm && entry.message) return true;
    // What consumers have acked meanwhile is never written.
    const unwritten = Math.min(this.unflushed, store.unwritten + ahead);
    if (!this.flushing) this.unflushed = unwritten;
    const admitted = unwritten < (inAlarm ? this.limitInAlarm : this.limit);
    if (admitted) this.unflushed += unwrittenWeight(entry.bodySize);
    else this.waiting.add(resume);
    if (this.unflushed >= this.limit / 3) this.flush();
    return admitted;
  }

  /** Lets all who wait ask again. */
  wake(): void {
    const waiting = [...this.waiting];
    this.waiting.clear();
    if (!this.model.closing) for (const resume of waiting) resume();
  }

  private flush(): void {
    if (this.flushing) return;
    this.flushing = true;
    const { model } = this;
    // At the end of the turn, so that the flush is known to cover all that is counted.
    const run = (): void => {
      const { unflushed } = this;
      model.whenFlushed(() => this.flushed(unflushed));
    };
    model.turn.defer({ deferred: false, run });
  }

  private flushed(bytes: number): void {
    this.flushing = false;
    this.unflushed -= bytes;
    this.wake();
  }
}
