import { inspect } from 'node:util';
import { invalidOption } from '#client';
import type { Timeline } from './timeline.js';
import type { Venue } from './venue.js';

/** The time that delays, TTLs, retry back-offs and batches follow. The process's timers and `Date` are left alone. */
export class TestClock {
  readonly #timeline: Timeline;
  readonly #venue: Venue;
  readonly #idle: () => Promise<void>;
  #lastAdvance: Promise<unknown> = Promise.resolve();

  constructor(timeline: Timeline, venue: Venue, idle: () => Promise<void>) {
    this.#timeline = timeline;
    this.#venue = venue;
    this.#idle = idle;
  }

  /** Milliseconds since 1970: the test's start, plus all that it has advanced. */
  now(): number {
    return this.#timeline.now;
  }

  /**
   * Moves time forward, one deadline after another, and lets the consequences of each play out before the next.
   * The application is idle when this resolves.
   */
  async advance(milliseconds: number): Promise<void> {
    if (!Number.isFinite(milliseconds) || milliseconds < 0)
      throw invalidOption(`clock.advance takes a number of milliseconds, 0 or more, not ${inspect(milliseconds)}.`);
    const move = (): Promise<void> => this.#moveTo(this.#timeline.now + milliseconds);
    const moved = this.#lastAdvance.then(move, move);
    this.#lastAdvance = moved;
    await moved;
  }

  async #moveTo(end: number): Promise<void> {
    const timeline = this.#timeline;
    this.#venue.checkAdvance(end - timeline.now);
    await this.#idle();
    while (timeline.now < end) {
      const from = timeline.now;
      // The clock moves first, so that what a real broker delivers meanwhile counts as late, and never as early.
      timeline.now = Math.min(timeline.nextDue, end);
      await this.#venue.pass(timeline.now - from);
      timeline.fireDue();
      await this.#idle();
    }
  }
}
