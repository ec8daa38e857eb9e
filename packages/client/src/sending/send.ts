import type { Publication } from '../connection/wire.js';
import { AmqpError } from '../errors.js';
import type { Activity } from '../support/activity.js';
import { onAbort } from '../support/async.js';
import { footprintOf, heldByHooks, releaseReadBuffer } from './footprint.js';

/** All the sends that have not settled, on every channel. */
export class PendingSends {
  private bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly activity: Activity,
  ) {}

  /** Counts memory against the bound, if there is room for it. */
  reserve(bytes: number): boolean {
    if (this.bytes > 0 && this.bytes + bytes > this.maxBytes) return false;
    this.bytes += bytes;
    return true;
  }

  free(bytes: number): void {
    this.bytes -= bytes;
  }

  admit(bytes: number): boolean {
    if (!this.reserve(bytes)) return false;
    this.activity.begin();
    return true;
  }

  /** Admits a send in place of memory that was reserved for it, whether or not there is room for the difference. */
  admitReserved(bytes: number, reserved: number): void {
    this.bytes += bytes - reserved;
    this.activity.begin();
  }

  release(bytes: number): void {
    this.free(bytes);
    this.activity.end();
  }

  fullError(): AmqpError {
    return new AmqpError(
      'SEND_BUFFER_FULL',
      `The message was not sent: ${this.bytes} bytes of sends wait for the broker already, and maxPendingBytes is ${this.maxBytes}. ` +
        'Await your sends, or try again when the broker has caught up.',
    );
  }
}

/** Turns a publication into what goes on the wire. It runs when the message's turn comes, and again for a resend. */
export type Preparation = (publication: Publication) => Publication | Promise<Publication>;

export function abortedError(signal: AbortSignal): AmqpError {
  return new AmqpError('ABORTED', 'The operation was aborted.', { cause: signal.reason });
}

/** One message on its way to the broker, and the promise that its sender holds. */
export class Send {
  readonly done: Promise<void>;
  /** As the application gave it. Dropped on settling, since a settled send may linger in a queue. */
  original: Publication | undefined;
  prepared: Publication | undefined;
  /** Its place among its publisher's sends. */
  sequence = 0;
  /** When its time is up, but for the time that the window adds. */
  deadline = 0;
  /** Its publisher's `timeHeld` when it was last written. */
  timeHeld = 0;
  writtenAt = 0;
  /** How often it has gone out. Each time, it may have reached a queue. */
  writes = 0;
  returned = false;
  /** Tells it from other sends, if its `messageId` is the application's own. */
  returnKey: string | undefined;
  /** The memory that it keeps alive. */
  readonly bytes: number;
  private resolve!: () => void;
  private reject!: (error: unknown) => void;
  private pending: PendingSends | undefined;

  constructor(
    publication: Publication,
    /** Whether Springhare made the `messageId`, which is then known to be unique. */
    readonly uniqueId: boolean,
    readonly prepare?: Preparation,
  ) {
    const { exchange, routingKey, message, mandatory } = publication;
    releaseReadBuffer(message);
    // Without whatever else the caller's object holds, such as the payload.
    this.original = { exchange, routingKey, message, mandatory };
    this.prepared = prepare ? undefined : this.original;
    this.bytes = footprintOf(message) + heldByHooks(publication);
    this.done = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  get settled(): boolean {
    return this.original === undefined;
  }

  /** Counts the send against the memory bound, or fails it. */
  admitTo(pending: PendingSends): boolean {
    if (this.settled) return false;
    if (this.pending) return true;
    if (pending.admit(this.bytes)) this.pending = pending;
    else this.fail(pending.fullError());
    return !this.settled;
  }

  /** Takes over the memory that its parts had reserved, and so cannot be refused. */
  takeOver(pending: PendingSends, reserved: number): void {
    pending.admitReserved(this.bytes, reserved);
    this.pending = pending;
  }

  abortOn(signal: AbortSignal): void {
    const abort = (): void => this.fail(abortedError(signal));
    const detach = onAbort(signal, abort);
    this.done.then(detach, detach);
    if (signal.aborted) abort();
  }

  succeed(): void {
    if (this.settle()) this.resolve();
  }

  fail(error: unknown): void {
    if (this.settle()) this.reject(error);
  }

  private settle(): boolean {
    if (this.settled) return false;
    this.original = this.prepared = undefined;
    this.pending?.release(this.bytes);
    return true;
  }
}
