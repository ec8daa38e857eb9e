import type { Clock } from '../support/time.js';

/** Holds items until their time, and releases them in the order of their times, and then of their arrival. */
export class DueOrder<T> {
  /** Soonest first. Items come nearly in order, so their place is sought from the end. */
  private readonly items: { readonly due: number; readonly item: T }[] = [];
  private releasedAt = Number.NEGATIVE_INFINITY;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    /** The least time between two releases. */
    private readonly grain: number,
    private readonly release: (item: T) => void,
  ) {}

  add(item: T, due: number): void {
    const place = this.items.findLastIndex((other) => other.due <= due) + 1;
    this.items.splice(place, 0, { due, item });
    if (place === 0) this.releaseDue();
  }

  /** Returns the items that it held. */
  clear(): T[] {
    this.cancelTimer?.();
    return this.items.splice(0).map(({ item }) => item);
  }

  private readonly releaseDue = (): void => {
    const now = this.clock.now();
    // The wall clock may have been set back.
    const isResting = now >= this.releasedAt && now < this.releasedAt + this.grain;
    const waiting = isResting ? 0 : this.items.findIndex(({ due }) => Math.ceil(due) > now);
    const released = this.items.splice(0, waiting < 0 ? this.items.length : waiting);
    if (released.length > 0 || now < this.releasedAt) this.releasedAt = now;
    const [next] = this.items;
    this.cancelTimer?.();
    this.cancelTimer =
      next && this.clock.schedule(Math.max(Math.ceil(next.due), this.releasedAt + this.grain) - now, this.releaseDue);
    for (const { item } of released) this.release(item);
  };
}
