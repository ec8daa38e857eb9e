import type { Queue } from './queue.js';

/** A full quorum queue takes messages again once it is down to this share of its limits. */
const REOPENS_AT = 0.8;

/** What a queue's length and byte limits say about it now. */
export class Overflow {
  private closed = false;

  constructor(private readonly queue: Queue) {}

  get dropsHead(): boolean {
    return this.queue.settings.overflow === 'drop-head' && this.exceeds(1, 0, 0);
  }

  refuses(bodySize: number): boolean {
    const { settings, type, deadLetters } = this.queue;
    if (settings.overflow === 'drop-head') return false;
    if (type === 'classic') return this.exceeds(1, 1, bodySize);
    // As in RabbitMQ, a quorum queue takes the message that puts it over the limit, and refuses from then on.
    this.closed = this.exceeds(this.closed ? REOPENS_AT : 1, deadLetters.stuckCount, deadLetters.stuckBytes);
    return this.closed;
  }

  private exceeds(share: number, moreMessages: number, moreBytes: number): boolean {
    const { settings, messageCount, messageBytes } = this.queue;
    return (
      messageCount + moreMessages > settings.maxLength * share || messageBytes + moreBytes > settings.maxBytes * share
    );
  }
}
