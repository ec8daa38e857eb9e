import type { Delivery } from '../listener/delivery.js';
import { Fifo } from '../support/fifo.js';

/** The longest for which an ack is kept back. A crash repeats the messages of that time. */
const LONGEST_WAIT = 1200;
const LOOK_EVERY = 100;
/** With fewer in hand, gathering would save little. With this many done, a range is worth its write. */
const MANY = 100;

/**
 * Each ack is a write to a quorum queue's log, unless it covers a range. Messages fall due in another order than they
 * arrive in, so a busy lane keeps an ack back until those before it are done too.
 */
export class AckGatherer {
  /** In the order of their arrival. */
  private readonly arrived = new Fifo<Delivery>();
  /** With the time at which each was done, oldest first. */
  private readonly done = new Map<Delivery, number>();
  private timer: NodeJS.Timeout | undefined;

  add(delivery: Delivery): void {
    while (this.isGone(this.arrived.peek())) this.arrived.shift();
    this.arrived.push(delivery);
  }

  ack(delivery: Delivery): void {
    this.done.set(delivery, performance.now());
    if (this.arrived.length < MANY) this.flush();
    else if (this.done.size >= MANY) this.ackRange();
    if (this.done.size > 0) this.timer ??= setTimeout(this.look, LOOK_EVERY).unref();
  }

  flush(): void {
    this.ackDoneBy(Number.POSITIVE_INFINITY);
    this.ackRange();
  }

  private readonly look = (): void => {
    this.ackDoneBy(performance.now() - LONGEST_WAIT + LOOK_EVERY);
    this.ackRange();
    this.timer = this.done.size > 0 ? setTimeout(this.look, LOOK_EVERY).unref() : undefined;
  };

  private ackRange(): void {
    for (let first = this.arrived.peek(); first; first = this.arrived.peek()) {
      if (this.done.delete(first)) first.ack();
      else if (!this.isGone(first)) return;
      this.arrived.shift();
    }
  }

  private ackDoneBy(time: number): void {
    for (const [delivery, doneAt] of this.done) {
      if (doneAt > time) return;
      this.done.delete(delivery);
      delivery.ack();
    }
  }

  private isGone(delivery: Delivery | undefined): boolean {
    return delivery !== undefined && (delivery.settled || delivery.lifetime.isOver);
  }
}
