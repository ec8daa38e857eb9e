import type { Clock } from '#conventions';
import { Heap } from './collections/heap.js';
import type { Turn } from './turn.js';

interface Deadline {
  readonly due: number;
  readonly order: number;
  /** `undefined` once cancelled. */
  action: ((due: number) => void) | undefined;
}

/** Every deadline of a broker, in one heap behind one call to its clock. */
export class Deadlines {
  private readonly heap = new Heap<Deadline>((a, b) => a.due < b.due || (a.due === b.due && a.order < b.order));
  private added = 0;
  private cancelled = 0;
  private scheduledFor = Infinity;
  private unschedule: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly turn: Turn,
  ) {}

  add(due: number, action: (due: number) => void): Deadline {
    const deadline = { due, order: this.added++, action };
    this.heap.push(deadline);
    this.schedule(due);
    return deadline;
  }

  cancel(deadline: Deadline): void {
    deadline.action = undefined;
    if (++this.cancelled * 2 <= this.heap.length) return;
    this.heap.retain(({ action }) => action !== undefined);
    this.cancelled = 0;
  }

  close(): void {
    this.unschedule?.();
    this.scheduledFor = -Infinity;
  }

  private schedule(due: number): void {
    if (due >= this.scheduledFor) return;
    this.unschedule?.();
    this.scheduledFor = due;
    this.wait();
  }

  /** A timer can end before its time by `now()`, as Node's do, and a delay must never be early. */
  private wait(): void {
    const left = (): number => Math.max(0, this.scheduledFor - this.clock.now());
    this.unschedule = this.clock.schedule(left(), () => (left() > 0 ? this.wait() : this.fire()));
  }

  private fire(): void {
    this.unschedule = undefined;
    // The present millisecond is not over, so it counts only if it is the one that the clock was asked for.
    const reached = Math.max(this.scheduledFor, this.clock.now() - 1);
    this.scheduledFor = -Infinity;
    // What an action adds waits for the next call, so that sockets get their turn during a long run of deadlines.
    const added = this.added;
    for (let next = this.heap.peek(); next && next.due <= reached && next.order < added; next = this.heap.peek()) {
      this.heap.shift();
      const action = next.action;
      if (action) this.turn.defer({ deferred: false, run: () => action(reached) });
      else this.cancelled--;
      this.turn.run();
    }
    this.scheduledFor = Infinity;
    this.schedule(this.heap.peek()?.due ?? Infinity);
  }
}

/** One deadline that its owner moves about. */
export class Timer {
  due = Infinity;
  private deadline: Deadline | undefined = undefined;

  /** `action` is told the time up to which everything is due. */
  constructor(
    private readonly deadlines: Deadlines,
    private readonly action: (reached: number) => void,
  ) {}

  /** Makes sure that it fires by `due`. It may fire sooner, for an earlier call. */
  fireBy(due: number): void {
    if (due >= this.due) return;
    this.cancel();
    this.due = due;
    this.deadline = this.deadlines.add(due, (reached) => {
      this.deadline = undefined;
      this.due = Infinity;
      this.action(reached);
    });
  }

  cancel(): void {
    if (this.deadline) this.deadlines.cancel(this.deadline);
    this.deadline = undefined;
    this.due = Infinity;
  }
}
