/** A listener takes this many milliseconds of work ahead: enough to bridge a round trip, and far from any ack timeout. */
const HORIZON = 200;
/** No message should wait longer than this for a handler, when another instance might be free. */
const LONGEST_WAIT = 10_000;
/** RabbitMQ's default. */
const USUAL_ACK_TIMEOUT = 1_800_000;
/** RabbitMQ looks for overdue acknowledgements once a minute. */
const BROKER_LATENESS = 65_000;
const LEAST_MARGIN = 10_000;
const GUESSED_DURATION = 100;
/** The weight of the latest message in the averages. */
const WEIGHT = 1 / 8;

const blend = (average: number | undefined, sample: number): number =>
  average === undefined ? sample : average + (sample - average) * WEIGHT;

export interface Capacity {
  readonly concurrency: number;
  /** The messages that it takes to keep every handler busy. */
  readonly busy: number;
  readonly mostMessages: number;
  readonly mostBytes: number;
}

/** How long one queue's messages take and how large they are, and so how many it is wise to hold. */
export class WorkEstimate {
  /** Known only if the application declared it, or once the broker has enforced it. */
  ackTimeout = Number.POSITIVE_INFINITY;
  private duration: number | undefined;
  private size: number | undefined;
  private latest = 0;
  private beforeLatest = 0;

  constructor(readonly capacity: Capacity) {}

  get isKnown(): boolean {
    return this.duration !== undefined;
  }

  get horizon(): number {
    return Math.min(HORIZON, this.ackTimeout / 4);
  }

  get longestWait(): number {
    return Math.min(LONGEST_WAIT, this.ackTimeout / 3);
  }

  get prefetch(): number {
    const { concurrency, busy } = this.capacity;
    const ahead = this.duration === undefined ? 0 : (this.horizon * concurrency) / this.duration;
    return Math.min(Math.floor(busy + ahead), this.mostAtOnce);
  }

  get mostAtOnce(): number {
    const { mostMessages, mostBytes } = this.capacity;
    return Math.max(1, Math.floor(Math.min(mostMessages, mostBytes / (this.size ?? 1))));
  }

  /** How many messages, up to `most`, could be handled one after another well within the ack timeout. */
  mostInTurn(most: number): number {
    const time = Math.min(this.ackTimeout, USUAL_ACK_TIMEOUT) / 3;
    return Math.min(most, time / (this.duration ?? GUESSED_DURATION));
  }

  /** How long this many messages would take. One slow call does not make it long. */
  timeFor(messages: number): number {
    return (messages * Math.min(this.latest, this.beforeLatest)) / this.capacity.concurrency;
  }

  /** Whether a message that has waited this long might not be done before the ack timeout, though a fresh one would. */
  isTooLateAfter(waited: number): boolean {
    const timeout = Math.min(this.ackTimeout, USUAL_ACK_TIMEOUT);
    return waited > timeout / 10 && waited + 2 * (this.duration ?? timeout) > timeout;
  }

  /**
   * For how long a call that began now might be cut short, when the channel's oldest message has waited this long.
   * If the broker has not acted by then, its timeout is longer than was thought.
   */
  dangerAfter(waited: number): number {
    const timeout = Number.isFinite(this.ackTimeout) ? this.ackTimeout : USUAL_ACK_TIMEOUT;
    const margin = Math.min(timeout / 4, Math.max(2 * (this.duration ?? 0), LEAST_MARGIN));
    return waited < timeout - margin ? 0 : Math.max(0, timeout + BROKER_LATENESS - waited);
  }

  arrived(bytes: number): void {
    this.size = blend(this.size, bytes);
  }

  worked(duration: number): void {
    this.duration = blend(this.duration, duration);
    this.beforeLatest = this.latest;
    this.latest = duration;
  }

  /** The averages have proved too hopeful. */
  expectAtLeast({ duration = 0, size = 0 }: { duration?: number; size?: number }): void {
    if (duration > 0) this.duration = Math.max(this.duration ?? 0, duration);
    if (size > 0) this.size = Math.max(this.size ?? 0, size);
  }
}
