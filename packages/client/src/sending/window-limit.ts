/** A window of the least size holds this many sends, or this much memory. */
const BASE_SENDS = 400;
const BASE_BYTES = 16 * 2 ** 20;
const MAX_SCALE = 64;

/** In windows of the least size. */
const loadOf = (sends: number, bytes: number): number => Math.max(sends / BASE_SENDS, bytes / BASE_BYTES);

interface TimedSend {
  readonly tag: number;
  readonly writtenAt: number;
  readonly load: number;
}

/**
 * How much may be unconfirmed on one channel. All of it goes again after a lost connection, so it should be no more
 * than keeps the broker busy: twice what the broker confirms during its quickest round trip.
 */
export class WindowLimit {
  private scale = 1;
  private stretchedTo = 0;
  private stretchedFor = 0;
  private quickest = Number.POSITIVE_INFINITY;
  /** A send that found the window empty shows the round trip, and one that filled it shows the broker's rate. */
  private first: TimedSend | undefined;
  private filling: TimedSend | undefined;

  isReached(sends: number, bytes: number): boolean {
    return loadOf(sends, bytes) >= Math.max(this.scale, this.stretchedTo);
  }

  written(tag: number, sends: number, bytes: number): void {
    if (sends === 1) this.first = { tag, writtenAt: performance.now(), load: 0 };
    else if (!this.filling && this.isReached(sends, bytes)) {
      this.filling = { tag, writtenAt: performance.now(), load: loadOf(sends, bytes) };
    }
  }

  left(tag: number): void {
    if (tag === this.stretchedFor) this.stretchedTo = 0;
    if (tag === this.first?.tag) this.roundTripOf(this.first);
    if (tag !== this.filling?.tag) return;
    const rate = this.filling.load / this.roundTripOf(this.filling);
    this.scale = Math.min(Math.max(2 * rate * this.quickest || 1, 1), MAX_SCALE);
    this.filling = undefined;
  }

  /** Doubles the room for as long as the send with this tag stays unconfirmed. */
  stretch(stuckTag: number, sends: number, bytes: number): void {
    this.stretchedFor = stuckTag;
    this.stretchedTo = Math.min(2 * loadOf(sends, bytes), MAX_SCALE);
  }

  private roundTripOf({ writtenAt }: TimedSend): number {
    const roundTrip = performance.now() - writtenAt;
    this.quickest = Math.min(this.quickest, roundTrip);
    return roundTrip;
  }
}
