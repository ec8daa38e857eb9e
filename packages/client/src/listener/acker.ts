import type { Channel } from '../connection/channel.js';

/** Acknowledges a channel's deliveries in ranges. A range never covers a delivery that is still being handled. */
export class Acker<Held = void> {
  /** Delivered and not settled. Tags rise, so the first is the lowest. */
  readonly unsettled = new Map<number, Held>();
  private due: number[] = [];

  constructor(private readonly channel: Pick<Channel, 'ack' | 'reject' | 'requeue'>) {}

  /** Acknowledgements that the broker has not been sent yet. */
  get unsent(): number {
    return this.due.length;
  }

  delivered(tag: number, held: Held): void {
    this.unsettled.set(tag, held);
  }

  ack(tag: number): void {
    if (this.unsettled.delete(tag) && this.due.push(tag) === 1) process.nextTick(this.flush);
  }

  reject(tag: number): void {
    if (this.unsettled.delete(tag)) this.channel.reject(tag, false);
  }

  requeue(tag: number): void {
    if (this.unsettled.delete(tag)) this.channel.requeue(tag);
  }

  readonly flush = (): void => {
    const { due } = this;
    this.due = [];
    const lowestUnsettled = this.unsettled.keys().next().value ?? Number.POSITIVE_INFINITY;
    let rangeEnd = 0;
    for (const tag of due) {
      if (tag > lowestUnsettled) this.channel.ack(tag, false);
      else if (tag > rangeEnd) rangeEnd = tag;
    }
    if (rangeEnd > 0) this.channel.ack(rangeEnd, true);
  };
}
