import type { Message } from '../message.js';
import type { Parkable } from '../parking/parking.js';
import type { Acker } from './acker.js';

/** The time for which a listener holds deliveries: until their channel closes, or the listener has stopped. */
export class Tenure {
  private readonly ending = new AbortController();
  private readonly ended = new AbortController();
  /** Plain fields, since reading a signal costs too much to do for every message. */
  isEnding = false;
  isOver = false;

  /** Fires when no new work should begin. */
  get endingSignal(): AbortSignal {
    return this.ending.signal;
  }

  /** Fires when running work can no longer be acknowledged. */
  get endedSignal(): AbortSignal {
    return this.ended.signal;
  }

  windDown(): void {
    this.isEnding = true;
    this.ending.abort();
  }

  end(reason: Error): void {
    this.isOver = true;
    this.windDown();
    this.ended.abort(reason);
  }
}

/** The items of a message in Spring's batch format, which one ack covers. */
interface Siblings {
  unsettled: number;
}

/** One message, or one item of a packed batch, and the right to settle it once. */
export class Delivery implements Parkable {
  /** `message`, decompressed. */
  content: Message;
  unpacked = false;
  settled = false;

  constructor(
    /** As it arrived, for parking and retrying. */
    readonly message: Message,
    readonly tenure: Tenure,
    /** Tags restart on a new channel, so each delivery keeps the acker of its own. Absent without acks. */
    private readonly acker: Acker | undefined,
    private readonly siblings?: Siblings,
  ) {
    this.content = message;
  }

  get queue(): string {
    return this.message.properties.consumerQueue as string;
  }

  get canHandBack(): boolean {
    return this.acker !== undefined;
  }

  get canDeadLetter(): boolean {
    return this.canHandBack && !this.siblings;
  }

  /** Whether the listener should leave it to the broker. A packed batch that has been begun is finished. */
  get abandoned(): boolean {
    return this.tenure.isEnding && (this.tenure.isOver || this.canDeadLetter);
  }

  split(items: readonly Message[]): Delivery[] {
    const siblings = { unsettled: items.length };
    if (items.length === 0) this.ack();
    return items.map((item, index) => {
      // Handlers that skip duplicates by id must not take the items for copies of one another.
      if (item.properties.messageId !== undefined) item.properties.messageId += `.${index}`;
      const delivery = new Delivery(item, this.tenure, this.acker, siblings);
      delivery.unpacked = true;
      return delivery;
    });
  }

  ack(): void {
    if (this.settle()) this.acker?.ack(this.tag);
  }

  requeue(): void {
    if (this.settle()) this.acker?.reject(this.tag, true);
  }

  deadLetter(): void {
    if (this.settle()) this.acker?.reject(this.tag, false);
  }

  private get tag(): number {
    return this.message.properties.deliveryTag as number;
  }

  /** Returns whether the broker is to be told now. */
  private settle(): boolean {
    if (this.settled) return false;
    this.settled = true;
    return !this.siblings || --this.siblings.unsettled === 0;
  }
}
