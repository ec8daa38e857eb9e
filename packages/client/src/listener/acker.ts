import type { Channel } from '../connection/channel.js';

/** Acknowledges a channel's deliveries in ranges. A range never covers a delivery that is still being handled. */
export class Acker {
  /** Delivered and not settled. Tags rise, so the first is the lowest. */
  private readonly unsettled = new Set<number>();
  private due: number[] = [];

  constructor(private readonly channel: Pick<Channel, 'ack' | 'reject'>) {}

  delivered(tag: number): void {
    this.unsettled.add(tag);
  }

  ack(tag: number): void {
    if (this.unsettled.delete(tag) && this.due.push(tag) === 1) process.nextTick(this.flush);
  }

  reject(tag: number, requeue: boolean): void {
    if (this.unsettled.delete(tag)) this.channel.reject(tag, requeue);
  }

  readonly flush = (): void => {
    const { due } = this;
    this.due = [];
    const lowestUnsettled = this.unsettled.values().next().value ?? Number.POSITIVE_INFINITY;
    let rangeEnd = 0;
    for (const tag of due) {
      if (tag > lowestUnsettled) this.channel.ack(tag, false);
      else if (tag > rangeEnd) rangeEnd = tag;
    }
    if (rangeEnd > 0) this.channel.ack(rangeEnd, true);
  };
}
