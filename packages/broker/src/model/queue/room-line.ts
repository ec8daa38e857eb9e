import { Deque } from '../collections/deque.js';
import type { Entry } from '../entry.js';
import { BATCH } from '../pacer.js';
import type { Task } from '../turn.js';
import type { Queue } from './queue.js';

/** A message that is stored elsewhere until a queue has room for it. */
export interface RoomWaiter {
  readonly entry: Entry;
  waitsFor(queue: Queue): boolean;
  /** It has left the line: the queue has room, or never will. */
  called(queue: Queue): void;
}

/** Those that wait for room in one full queue, first come, first served. A queue has a line only while any wait. */
export class RoomLine implements Task {
  deferred = false;
  private readonly waiters = new Deque<RoomWaiter>();

  constructor(private readonly queue: Queue) {}

  join(waiter: RoomWaiter): void {
    this.waiters.push(waiter);
    this.wake();
  }

  /** The queue may have more room than it had. */
  readonly wake = (): void => this.queue.vhost.model.turn.defer(this);

  run(): void {
    const { queue, waiters } = this;
    const { model } = queue.vhost;
    for (let left = BATCH; left > 0; left--) {
      const waiter = waiters.peek();
      if (!waiter) {
        if (queue.roomLine === this) queue.roomLine = undefined;
        return;
      }
      if (waiter.waitsFor(queue) || !model.pacer.admits(this)) return;
      if (!model.diskThrottle.admits(waiter.entry, this.wake)) return;
      waiters.shift();
      model.guarded(() => waiter.called(queue));
    }
    this.wake();
  }
}
