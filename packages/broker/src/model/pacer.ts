import { clearImmediate, setImmediate } from 'node:timers';
import type { Clock } from '#conventions';
import { type Deadlines, Timer } from './deadlines.js';
import type { Task, Turn } from './turn.js';

/** How many messages a task moves before the other tasks get a turn. */
export const BATCH = 128;

const SLICE_MS = 5;
/** So much is always done at once, so that a little work has the same outcome on a machine of any speed. */
const FEWEST_STEPS = 128;
export const MOST_STEPS = 8192;
const STEPS_BETWEEN_LOOKS = 64;
/** What a task that runs ahead still gets, of the time between slices: what follows it may be stuck for good. */
const LEAST_SHARE = 0.125;

/**
 * Cuts the work that no socket limits, such as a whole backlog expiring, into one slice for each turn of the event
 * loop. All such work shares the slice.
 */
export class Pacer {
  private readonly waiting = new Set<Task>();
  /** An injected clock must see that something is due, or it would move on before the work is done. */
  private readonly timer: Timer;
  private nextTurn: NodeJS.Immediate | undefined = undefined;
  private steps = 0;
  private startedAt = 0;
  private lookedAt = 0;
  private latest: Task | undefined = undefined;
  /** The tasks that have run ahead in this slice, and the time after which they must stop. */
  private readonly ahead = new Set<Task>();
  private shareEndsAt = 0;
  private shareSpent = false;
  private spent = false;
  private closed = false;

  constructor(
    private readonly clock: Clock,
    private readonly turn: Turn,
    deadlines: Deadlines,
  ) {
    this.timer = new Timer(deadlines, this.renew);
  }

  /** Whether the task may move one more message now. If not, it is run again in the next slice. */
  admits(task: Task): boolean {
    if (!this.spent && this.steps++ % STEPS_BETWEEN_LOOKS === 0) this.look();
    if (!this.spent && !(this.shareSpent && this.ahead.size > 0 && this.ahead.has(task))) {
      this.latest = task;
      return true;
    }
    this.waiting.add(task);
    this.timer.fireBy(this.clock.now());
    return false;
  }

  /**
   * The message that was last admitted waits for consumers, or behind other dead letters, so its task gives way to them.
   * A message that leaves soon costs half as much, since it is neither copied again nor written to disk.
   */
  ranAhead(): void {
    if (this.latest) this.ahead.add(this.latest);
    this.latest = undefined;
  }

  close(): void {
    clearImmediate(this.nextTurn);
    this.closed = this.spent = true;
  }

  private look(): void {
    const now = performance.now();
    if (this.steps === 1) {
      this.startedAt = now;
      this.shareEndsAt = now + LEAST_SHARE * (now - this.lookedAt);
      this.nextTurn = setImmediate(this.renew);
    } else if (this.steps > FEWEST_STEPS) {
      this.spent = this.steps > MOST_STEPS || now - this.startedAt > SLICE_MS;
      this.shareSpent = now > this.shareEndsAt;
    }
    this.lookedAt = now;
  }

  private readonly renew = (): void => {
    if (this.closed) return;
    clearImmediate(this.nextTurn);
    this.timer.cancel();
    this.steps = 0;
    this.spent = this.shareSpent = false;
    this.latest = undefined;
    this.ahead.clear();
    for (const task of this.waiting) this.turn.defer(task);
    this.waiting.clear();
  };
}
