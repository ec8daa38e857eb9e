import type { Message } from '../message.js';
import type { Parkable } from '../parking/parking.js';
import type { Failing } from './breaker/evidence.js';
import type { Lifetime } from './lifetime.js';
import type { Keyed } from './order/keys.js';
import type { Lane } from './order/lanes.js';

export type Settlement = 'ack' | 'requeue' | 'reject';

/** The consumer that a delivery came through, and whose prefetch it takes up until it is settled. */
export interface DeliverySource {
  settle(delivery: Delivery, settlement: Settlement): void;
  setAside(): void;
  /** Resolves once the broker has read the acks so far, so that a crash cannot undo them. */
  acksTaken(): Promise<void>;
  /** A handler has taken this many milliseconds for one of its messages. */
  worked(duration: number): void;
}

/** What has gone wrong with a message so far. It outlasts a delivery, and passes to the next of the same message. */
export interface Trouble {
  /** Attempts that have failed, and the clock's time at which the next is due. */
  attempts?: number;
  nextAttemptAt?: number;
  /** Calls that have outlasted the ack timeout. */
  hangs?: number;
  /** It is not put in a batch, since one that it was in has failed or hung. */
  unbatched?: boolean;
  /** During one of its calls, the event loop was blocked past the heartbeat. */
  spannedBlock?: boolean;
  /** It has come back from another process, which may have died. */
  cameFromElsewhere?: boolean;
  /** It may have ended or blocked its process, and so runs alone. */
  suspect?: boolean;
  /** Deaths of the process while it ran alone, where no marker queue could count them. */
  strikes?: number;
  /** Those that marker queues have counted. The markers go when it is settled. */
  markedDeaths?: number;
  /** In milliseconds, the longest for which its own call, running alone, has blocked the event loop. */
  ownBlock?: number;
  /** It is to be parked with this error, and not handled. `hasFailed` is whether that has been tried in vain. */
  verdict?: { error: unknown; hasFailed?: boolean };
  /** The commit of its transaction, which was under way when it was lost. */
  commit?: Promise<'committed' | 'rolled-back' | 'in-doubt'>;
  /** A parking or a renewal that is under way. It resolves to whether the copy has reached its queue. */
  parking?: Promise<boolean>;
  /** What the breaker knows of it. */
  failing?: Failing;
  /** Its place among the messages of its key, while some of those are at the back of the queue. */
  place?: string;
  /** How often a handler has put it back, in a listener that keeps it in its place for that. */
  requeues?: number;
  /** For a packed batch: each item's own, or `done`. */
  items?: (Trouble | 'done' | undefined)[];
}

/** One message, or one item of a packed batch, and the right to settle it once. */
export class Delivery implements Parkable {
  /** `message`, decompressed or out of its envelope. */
  content: Message;
  unpacked = false;
  settled = false;
  /** While this is true, it keeps its place in the line and waits. */
  isBeingScreened = false;
  /** It needs no handler for now: it waits for a retry, a parking or a manual ack. */
  isAside = false;
  /** The clock's time since which a handler has had it, while one does. */
  handledSince: number | undefined = undefined;
  /** It must not go back to its queue, so a listener that is stopping still handles it. */
  mustFinish = false;
  trouble: Trouble | undefined = undefined;
  /** With `orderBy`: the messages of its key, and its payload until the first attempt has taken that. */
  lane: Lane | undefined = undefined;
  converted: Keyed | undefined = undefined;
  /** For a packed batch, which one ack covers. */
  items: Delivery[] | undefined = undefined;
  private onSettled: (() => void)[] | undefined = undefined;
  private unsettledItems = 0;
  private activeItems = 0;

  constructor(
    /** As it arrived, for parking and retrying. */
    readonly message: Message,
    readonly lifetime: Lifetime,
    /** Absent without acks. */
    readonly source: DeliverySource | undefined,
    readonly arrivedAt: number,
    /** What it takes in memory. */
    readonly bytes: number,
    /** The packed batch that it is an item of. */
    readonly whole?: Delivery,
  ) {
    this.content = message;
  }

  get queue(): string {
    return this.message.properties.consumerQueue as string;
  }

  get canHandBack(): boolean {
    return this.source !== undefined;
  }

  get canDeadLetter(): boolean {
    return this.canHandBack && !this.whole;
  }

  get needsHandler(): boolean {
    return !this.settled && (!this.isAside || this.mustFinish) && !this.trouble?.parking;
  }

  /** Whether it must not be put in a batch. */
  get goesAlone(): boolean {
    return Boolean(this.trouble?.suspect || this.trouble?.unbatched);
  }

  /** Whether a listener that is stopping may leave it to the broker. A packed batch that has been begun is finished. */
  get canBeLeft(): boolean {
    return this.canDeadLetter && !this.mustFinish;
  }

  get abandoned(): boolean {
    return this.lifetime.isEnding && (this.lifetime.isOver || this.canBeLeft);
  }

  note(trouble: Trouble): void {
    this.trouble = { ...this.trouble, ...trouble };
  }

  whenSettled(react: () => void): void {
    this.onSettled ??= [];
    this.onSettled.push(react);
  }

  setAttempts(failed: number): void {
    this.message.properties.retryCount = this.content.properties.retryCount = failed;
  }

  /** Lets the broker send another in its place, so that the messages behind it go on. */
  setAside(): void {
    if (this.isAside || this.settled) return;
    this.isAside = true;
    if (!this.whole) this.source?.setAside();
    else if (--this.whole.activeItems === 0) this.whole.setAside();
  }

  split(messages: readonly Message[]): Delivery[] {
    this.unsettledItems = this.activeItems = messages.length;
    this.items = messages.map((item, index) => {
      // Handlers that skip duplicates by id must not take the items for copies of one another.
      if (item.properties.messageId !== undefined) item.properties.messageId += `.${index}`;
      const delivery = new Delivery(item, this.lifetime, this.source, this.arrivedAt, 0, this);
      delivery.unpacked = true;
      return delivery;
    });
    if (messages.length === 0) this.ack();
    return this.items;
  }

  ack(): void {
    this.settle('ack');
  }

  requeue(): void {
    this.settle('requeue');
  }

  deadLetter(): void {
    this.settle('reject');
  }

  private settle(settlement: Settlement): void {
    if (this.settled) return;
    this.settled = true;
    if (!this.whole) this.source?.settle(this, settlement);
    else if (--this.whole.unsettledItems === 0) this.whole.settle(settlement);
    else if (!this.isAside && --this.whole.activeItems === 0) this.whole.setAside();
    if (this.onSettled) for (const react of this.onSettled) react();
  }
}
