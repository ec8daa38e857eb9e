import type { Clock } from '#conventions';

interface Deadline {
  readonly due: number;
  readonly task: () => void;
}

/** The one time that a test's brokers and clients follow. It stands still until it is moved. */
export class Timeline {
  now = Date.now();
  /** Latest first, so that the next is taken from the end. Equal ones fire in the order that they were set. */
  private readonly deadlines: Deadline[] = [];
  private waking: NodeJS.Immediate | undefined;

  readonly clock: Clock = {
    now: (): number => this.now,
    schedule: (delay: number, task: () => void): (() => void) => this.schedule(this.now + delay, task),
  };

  get nextDue(): number {
    return this.deadlines.at(-1)?.due ?? Number.POSITIVE_INFINITY;
  }

  /** Fires the first deadline that is due. Any others follow, one in each turn of the event loop. */
  fireDue(): void {
    if (this.nextDue <= this.now) this.deadlines.pop()?.task();
    this.wake();
  }

  close(): void {
    clearImmediate(this.waking);
    this.deadlines.length = 0;
  }

  private schedule(due: number, task: () => void): () => void {
    const deadlines = this.deadlines;
    const deadline = { due, task };
    deadlines.splice(deadlines.findLastIndex((other) => other.due > due) + 1, 0, deadline);
    this.wake();
    return (): void => {
      const index = deadlines.lastIndexOf(deadline);
      if (index >= 0) deadlines.splice(index, 1);
    };
  }

  /** What is due already needs no time to pass, and so does not wait for the test. */
  private wake(): void {
    if (this.nextDue > this.now) return;
    this.waking ??= setImmediate(() => {
      this.waking = undefined;
      this.fireDue();
    });
  }
}
