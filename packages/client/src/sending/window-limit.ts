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
 * How much may be on its way to the broker on one channel. All of it goes again after a lost connection, so it should be no more
 * than keeps the broker busy: twice what the broker confirms during its quickest round trip.
 */
export class WindowLimit {
  private scale = 1;
  private quickest = Number.POSITIVE_INFINITY;
  /** A send that found the window empty shows the round trip, and one that filled it shows the broker's rate. */
  private first: TimedSend | undefined;
  private filling: TimedSend | undefined;

  /** The room is at least that of the sends which are read and unconfirmed, so it doubles with each stall in a row. */
  isReached(sends: number, bytes: number, readSends: number, readBytes: number): boolean {
    return loadOf(sends, bytes) >= Math.max(this.scale, loadOf(readSends, readBytes));
  }

  written(tag: number, sends: number, bytes: number): void {
    if (sends === 1) this.first = { tag, writtenAt: performance.now(), load: 0 };
    else if (!this.filling && loadOf(sends, bytes) >= this.scale) {
      this.filling = { tag, writtenAt: performance.now(), load: loadOf(sends, bytes) };
    }
  }

  read(tag: number): void {
    if (tag === this.first?.tag) this.roundTripOf(this.first);
    if (tag !== this.filling?.tag) return;
    const rate = this.filling.load / this.roundTripOf(this.filling);
    this.scale = Math.min(Math.max(2 * rate * this.quickest || 1, 1), MAX_SCALE);
    this.filling = undefined;
  }

  private roundTripOf({ writtenAt }: TimedSend): number {
    const roundTrip = performance.now() - writtenAt;
    this.quickest = Math.min(this.quickest, roundTrip);
    return roundTrip;
  }
}
