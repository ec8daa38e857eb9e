import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Channel } from '../connection/channel.js';
import { Activity } from '../support/activity.js';
import { ignore } from '../support/async.js';

/** Acknowledges a channel's deliveries in ranges. A range never covers a delivery that is still being handled. */
export class Acker<Held = void> {
  /** Delivered and not settled. Tags rise, so the first is the lowest. */
  readonly unsettled = new Map<number, Held>();
  /** How many frames have acknowledged something. */
  framesSent = 0;
  private due: number[] = [];
  private readonly holds = new Activity();
  private nextPing: Promise<unknown> | undefined;

  constructor(
    private readonly channel: Pick<Channel, 'ack' | 'reject' | 'requeue'>,
    private readonly onFlush?: () => void,
  ) {}

  delivered(tag: number, held: Held): void {
    this.unsettled.set(tag, held);
  }

  ack(tag: number): void {
    if (this.unsettled.delete(tag) && this.due.push(tag) === 1) process.nextTick(this.flushUnlessHolding);
  }

  reject(tag: number): void {
    if (this.unsettled.delete(tag)) this.channel.reject(tag, false);
  }

  requeue(tag: number): void {
    if (this.unsettled.delete(tag)) this.channel.requeue(tag);
  }

  /** Sends no acknowledgement while `work` runs, so that the broker sends no more than it may already. */
  async holdDuring(work: () => Promise<unknown>): Promise<void> {
    this.holds.begin();
    try {
      await work();
    } finally {
      this.holds.end();
      this.flushUnlessHolding();
    }
  }

  /** Resolves once the broker has read the acknowledgements so far, or the channel has closed. */
  async taken(roundTrip: () => Promise<void>): Promise<void> {
    this.nextPing ??= nextTurn().then(async () => {
      await this.holds.idle();
      this.nextPing = undefined;
      this.flushUnlessHolding();
      await roundTrip();
    });
    await this.nextPing.catch(ignore);
  }

  private readonly flushUnlessHolding = (): void => {
    if (this.holds.count === 0) this.flush();
  };

  readonly flush = (): void => {
    const { due } = this;
    this.due = [];
    this.onFlush?.();
    const lowestUnsettled = this.unsettled.keys().next().value ?? Number.POSITIVE_INFINITY;
    let rangeEnd = 0;
    for (const tag of due) {
      if (tag > lowestUnsettled) this.send(tag, false);
      else if (tag > rangeEnd) rangeEnd = tag;
    }
    if (rangeEnd > 0) this.send(rangeEnd, true);
  };

  private send(tag: number, isRange: boolean): void {
    this.framesSent++;
    this.channel.ack(tag, isRange);
  }
}
