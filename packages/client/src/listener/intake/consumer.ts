import type { Delivery, DeliverySource, Settlement } from '../delivery.js';

/** One `basic.consume`. Its prefetch is fixed, and counts only what came through it. */
export class Consumer implements DeliverySource {
  tag: string | undefined;
  received = 0;
  held = 0;
  /** Messages that are acknowledged here, and not yet at the broker. */
  unsentAcks = 0;
  readonly since = performance.now();

  constructor(
    readonly prefetch: number,
    private readonly channel: DeliverySource,
  ) {}

  get isFull(): boolean {
    return this.held >= this.prefetch;
  }

  /** How many more the broker may send, or has on their way. */
  get credit(): number {
    return this.prefetch - this.held - this.unsentAcks;
  }

  settle(delivery: Delivery, settlement: Settlement): void {
    this.held--;
    if (settlement === 'ack') this.unsentAcks++;
    this.channel.settle(delivery, settlement);
  }

  setAside(): void {
    this.channel.setAside();
  }

  acksTaken(): Promise<void> {
    return this.channel.acksTaken();
  }

  worked(duration: number): void {
    this.channel.worked(duration);
  }
}
