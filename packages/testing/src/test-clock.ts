import { inspect } from 'node:util';
import { invalidOption } from '#client';
import type { TestBroker } from './test-broker.js';
import type { Timeline } from './timeline.js';

/** The time that delays, TTLs, retry back-offs and batches follow. The process's timers and `Date` are left alone. */
export class TestClock {
  private readonly timeline: Timeline;
  private readonly testBroker: TestBroker;
  private readonly idle: () => Promise<void>;
  private lastAdvance: Promise<unknown> = Promise.resolve();

  constructor(timeline: Timeline, testBroker: TestBroker, idle: () => Promise<void>) {
    this.timeline = timeline;
    this.testBroker = testBroker;
    this.idle = idle;
  }

  /** Milliseconds since 1970: the test's start, plus all that it has advanced. */
  now(): number {
    return this.timeline.now;
  }

  /**
   * Moves time forward, one deadline after another, and lets the consequences of each play out before the next.
   * The application is idle when this resolves.
   */
  async advance(milliseconds: number): Promise<void> {
    if (!Number.isFinite(milliseconds) || milliseconds < 0)
      throw invalidOption(`clock.advance takes a number of milliseconds, 0 or more, not ${inspect(milliseconds)}.`);
    const move = (): Promise<void> => this.moveTo(this.timeline.now + milliseconds);
    const moved = this.lastAdvance.then(move, move);
    this.lastAdvance = moved;
    await moved;
  }

  private async moveTo(end: number): Promise<void> {
    const timeline = this.timeline;
    this.testBroker.checkAdvance(end - timeline.now);
    await this.idle();
    while (timeline.now < end) {
      const from = timeline.now;
      // The clock moves first, so that what a real broker delivers meanwhile counts as late, and never as early.
      timeline.now = Math.min(timeline.nextDue, end);
      await this.testBroker.pass(timeline.now - from);
      timeline.fireDue();
      await this.idle();
    }
  }
}
