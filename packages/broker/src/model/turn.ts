import type { Clock } from '#conventions';
import { Deque } from './collections/deque.js';

export interface Task {
  /** Kept by `Turn`, so that a task waits in line only once. */
  deferred: boolean;
  run(): void;
}

/**
 * Work put off until the present batch of input is handled: so a thousand acks start one round of deliveries, a
 * thousand publishes get one confirm, and no queue is entered while it is in the middle of something.
 */
export class Turn {
  private readonly tasks = new Deque<Task>();
  private awake = false;
  private running = false;
  private time = 0;

  constructor(
    private readonly clock: Clock,
    private readonly onError: (error: unknown) => void,
  ) {}

  get idle(): boolean {
    return this.tasks.length === 0;
  }

  /** The time, read once a turn, for uses that a millisecond does not matter to. */
  now(): number {
    if (this.time === 0) {
      this.time = this.clock.now();
      this.wake();
    }
    return this.time;
  }

  defer(task: Task): void {
    if (task.deferred) return;
    task.deferred = true;
    this.tasks.push(task);
    this.wake();
  }

  /** Runs what was put off. This happens by itself in a microtask; call it to see the consequences sooner. */
  run(): void {
    if (this.running) return;
    this.running = true;
    for (let task = this.tasks.shift(); task; task = this.tasks.shift()) {
      task.deferred = false;
      try {
        task.run();
      } catch (error) {
        this.onError(error);
      }
    }
    this.running = false;
    this.time = 0;
  }

  private wake(): void {
    if (this.awake) return;
    this.awake = true;
    queueMicrotask(() => {
      this.run();
      this.awake = false;
    });
  }
}
