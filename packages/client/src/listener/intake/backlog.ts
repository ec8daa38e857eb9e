import { decompress, isBatch, isCompressed, unpackBatch } from '../../conversion/index.js';
import type { Message } from '../../message.js';
import type { Activity } from '../../support/activity.js';
import { Fifo } from '../../support/fifo.js';
import type { Delivery } from '../delivery.js';

/** Another instance may get the message instead. */
const PLACE_KEPT_FOR = 250;

/** Where the dispatcher gets its next job. */
export interface JobSource {
  /** `undefined` if there is none for now. */
  take(): readonly Delivery[] | undefined;
}

/** Hears when messages get their turn, and when that ends with an outcome or with their loss. */
export interface TurnObserver {
  began(deliveries: readonly Delivery[]): void;
  ended(deliveries: readonly Delivery[]): void;
}

export interface BacklogParts {
  readonly maxDecompressedBytes: number;
  /** Takes a message out of its envelope, in a listener that reads those. */
  readonly open?: (message: Message) => Message;
  readonly admitting: Activity;
  /** Whether the whole line must wait. */
  isHeld(): boolean;
  /** Sees each message whose turn has come. Returns true if it has sent it back, to get it again at once. */
  exchangesStale(delivery: Delivery): boolean;
  onUnreadable(delivery: Delivery, error: unknown): void;
  onSplit(delivery: Delivery): void;
  /** Called when a message that held up the line may go on. */
  onReady(): void;
}

/** The messages that have arrived and wait for their turn, in their order. Each is unpacked when its turn comes. */
export class Backlog implements JobSource {
  private readonly line = new Fifo<Delivery>();
  /** Nothing may overtake a message while it is unpacked. */
  private isUnpacking = false;
  /** The queue whose next message has the first place in the line. */
  private awaited: { queue: string; timer: NodeJS.Timeout } | undefined;

  constructor(private readonly parts: BacklogParts) {}

  get length(): number {
    return this.line.length;
  }

  get oldest(): Delivery | undefined {
    return this.line.peek();
  }

  push(delivery: Delivery): void {
    if (this.awaited?.queue !== delivery.queue) this.line.push(delivery);
    else {
      this.line.prepend([delivery]);
      this.endWait();
    }
  }

  take(): readonly Delivery[] | undefined {
    for (
      let next = this.line.peek();
      next && !this.isUnpacking && !this.awaited && !this.parts.isHeld();
      next = this.line.peek()
    ) {
      const isGone = !next.needsHandler || next.abandoned;
      if (!isGone && next.isBeingScreened) return undefined;
      this.line.shift();
      if (isGone) continue;
      if (this.parts.exchangesStale(next)) return this.keepPlaceFor(next.queue);
      if (next.unpacked) return [next];
      if (!isCompressed(next.message) && !isBatch(next.message)) {
        if (this.parts.open) next.content = this.parts.open(next.message);
        return [next];
      }
      void this.parts.admitting.track(this.unpack(next));
    }
    return undefined;
  }

  filter(test: (delivery: Delivery) => boolean): Delivery[] {
    return this.line.toArray().filter(test);
  }

  remove(test: (delivery: Delivery) => boolean): void {
    this.line.prepend(this.line.clear().filter((delivery) => !test(delivery)));
  }

  private keepPlaceFor(queue: string): undefined {
    const giveUp = (): void => {
      this.endWait();
      this.parts.onReady();
    };
    this.parts.admitting.begin();
    this.awaited = { queue, timer: setTimeout(giveUp, PLACE_KEPT_FOR) };
  }

  private endWait(): void {
    clearTimeout(this.awaited?.timer);
    this.awaited = undefined;
    this.parts.admitting.end();
  }

  private async unpack(delivery: Delivery): Promise<void> {
    const { message } = delivery;
    this.isUnpacking = true;
    try {
      // The wait also keeps `onReady` out of the `take` that began this.
      delivery.content = await (isCompressed(message) ? decompress(message, this.parts.maxDecompressedBytes) : message);
      delivery.unpacked = true;
      this.line.prepend(isBatch(message) ? delivery.split(unpackBatch(delivery.content)) : [delivery]);
      if (delivery.items) this.parts.onSplit(delivery);
    } catch (error) {
      this.parts.onUnreadable(delivery, error);
    }
    this.isUnpacking = false;
    this.parts.onReady();
  }
}
