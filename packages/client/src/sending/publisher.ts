import type { Channel } from '../connection/channel.js';
import { closedError, type Link } from '../connection/link.js';
import { CONNECTION_LOST } from '../connection/refusal.js';
import type { Publication } from '../connection/wire.js';
import { type AmqpError, BrokerError, hasCode } from '../errors.js';
import { ignore, isPromise } from '../support/async.js';
import { Fifo } from '../support/fifo.js';
import { AcceptedSends } from './accepted-sends.js';
import { ConfirmWindow } from './confirm-window.js';
import type { PendingSends, Send } from './send.js';
import { refusedError, timeoutError } from './send-errors.js';

/** A full window has stalled once a send has taken room in it for this long. */
const STALL = 500;

/** For sends that belong to the channel they went out on, as requests do. These are never sent twice. */
export interface ChannelOwner {
  opened(channel: Channel): Promise<void>;
  closed(failure: AmqpError): void;
}

/** Writes sends to a confirm channel, in order, and settles each when the broker has answered or its time is up. */
export class Publisher {
  private readonly waiting = new Fifo<Send>();
  private readonly accepted = new AcceptedSends();
  /** Exchanges found missing, and the last send made by that moment. Earlier sends need not ask again. */
  private readonly missing = new Map<string, { refusal: BrokerError; upTo: number }>();
  private window = new ConfirmWindow();
  private channel: Channel | undefined;
  /** The one send in flight, while the broker may yet refuse it. */
  private alone: Publication | undefined;
  /** Sends up to this one were in flight when the broker refused one, and it is not yet known which. */
  private suspectsUpTo = 0;
  private lastSequence = 0;
  /**
   * How long the window has held the line up, in all, while the broker went on confirming. That is our own doing, so
   * it does not count toward the timeout of a send that waited.
   */
  private timeHeld = 0;
  private heldSince: number | undefined;
  private stallTimer: NodeJS.Timeout | undefined;
  private busy = false;
  private bufferFull = false;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly link: Link,
    private readonly pending: PendingSends,
    private readonly timeout: number,
    private readonly owner?: ChannelOwner,
  ) {}

  enqueue(send: Send): Promise<void> {
    if (this.closed) send.fail(closedError());
    if (!send.admitTo(this.pending)) return send.done;
    send.sequence = ++this.lastSequence;
    const now = performance.now();
    send.deadline = now + this.timeout - this.timeHeld;
    // The link keeps the process alive while a send waits, and this timer outlasts the sends.
    this.timer ??= setTimeout(this.expire, this.timeout).unref();
    this.waiting.push(send);
    this.pump(now);
    return send.done;
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    clearTimeout(this.stallTimer);
    for (const send of [...this.window.takeWhile(() => true), ...this.waiting.clear()]) send.fail(closedError());
    void this.channel?.close();
  }

  /** Reads the clock once at most, since a reading for each send would show in the rate. */
  private readonly pump = (now?: number): void => {
    for (let send = this.waiting.peek(); send; send = this.waiting.peek()) {
      if (send.settled) this.waiting.shift();
      else if (this.busy) return;
      else if (!this.channel) this.occupy(this.openChannel());
      else if (!this.channel.open || this.bufferFull || this.alone) return;
      else if (this.link.blocked !== undefined) return void this.link.whenUnblocked(this.pump);
      else if (this.window.full) return void this.holdForWindow();
      else if (!send.prepared) this.prepare(send);
      else {
        now ??= performance.now();
        if (!this.write(this.channel, send, send.prepared, now)) return;
      }
    }
    if (this.missing.size > 0) this.missing.clear();
  };

  private holdForWindow(): void {
    this.heldSince ??= performance.now();
    this.stallTimer ??= setTimeout(this.checkStall, Math.max(STALL - this.window.longestWait, 0)).unref();
  }

  /** Sends to a queue that has stopped confirming would otherwise keep the window from those to every other queue. */
  private readonly checkStall = async (): Promise<void> => {
    const { window, channel } = this;
    const { lastTag } = window;
    // The answer comes once the broker has read all that went before, and never from a connection that is dead.
    if (window.full && window.longestWait >= STALL) await channel?.ping().then(() => window.markRead(lastTag), ignore);
    this.stallTimer = undefined;
    this.pump();
  };

  /** Holds up the line until `work` is done, which keeps the sends in order. */
  private occupy(work: Promise<void>): void {
    this.busy = true;
    void work.then(() => {
      this.busy = false;
      this.pump();
    });
  }

  private prepare(send: Send): void {
    const accept = (publication: Publication | undefined): void => {
      if (!send.settled) send.prepared = publication;
    };
    try {
      const result = send.prepare?.(send.original as Publication);
      if (isPromise(result)) this.occupy(result.then(accept, (error) => send.fail(error)));
      else accept(result);
    } catch (error) {
      send.fail(error);
    }
  }

  /** Returns false if the send has to wait for confirms first. */
  private write(channel: Channel, send: Send, publication: Publication, now: number): boolean {
    const risky = send.sequence <= this.suspectsUpTo || !this.accepted.covers(publication);
    const missing = risky ? this.missing.get(publication.exchange) : undefined;
    if (missing && send.sequence <= missing.upTo) {
      send.fail(refusedError(publication, missing.refusal, send.writes > 0));
      return true;
    }
    if (risky && this.window.size > 0) return false;
    this.window.identify(send, publication);
    if (this.window.clashes(send)) {
      this.heldSince ??= now;
      return false;
    }
    this.waiting.shift();
    try {
      this.bufferFull = !channel.publish(publication);
    } catch (error) {
      send.fail(error);
      return true;
    }
    send.writes++;
    // A fraction would make V8 change the layout of every waiting send.
    send.timeHeld = Math.ceil(this.timeHeld);
    send.writtenAt = Math.floor(now);
    this.window.add(send);
    if (risky) this.alone = publication;
    return true;
  }

  private async openChannel(): Promise<void> {
    try {
      const channel = await (await this.link.ready()).openChannel('confirm');
      await this.owner?.opened(channel);
      if (this.closed) return await channel.close();
      if (channel.open) this.adopt(channel);
    } catch (error) {
      if (!hasCode(error, CONNECTION_LOST)) for (const send of this.waiting.clear()) send.fail(error);
    }
  }

  private adopt(channel: Channel): void {
    const window = new ConfirmWindow();
    this.channel = channel;
    this.window = window;
    this.bufferFull = false;
    channel.observePublishes({
      confirmed: (tag: number, multiple: boolean, accepted: boolean): void => {
        window.confirm(tag, multiple, accepted);
        if (this.heldSince !== undefined) this.timeHeld += Math.min(performance.now() - this.heldSince, 2 * STALL);
        this.heldSince = undefined;
        if (this.alone && window.size === 0) {
          this.accepted.add(this.alone);
          this.alone = undefined;
        }
        this.pump();
      },
      returned: window.markReturned.bind(window),
      drained: (): void => {
        if (this.channel === channel) this.bufferFull = false;
        this.pump();
      },
    });
    channel.onClosed((failure) => this.recover(failure));
  }

  private recover(failure: AmqpError): void {
    const unconfirmed = this.window.takeWhile(() => true);
    this.channel = this.alone = this.heldSince = undefined;
    if (failure instanceof BrokerError) this.blame(unconfirmed, failure);
    this.owner?.closed(failure);
    for (const send of unconfirmed) {
      if (this.owner) send.fail(failure);
      send.returned = false;
      if (send.prepare) send.prepared = undefined;
    }
    this.waiting.prepend(unconfirmed);
    this.pump();
  }

  /** The broker does not say which message it refused. Where several were in flight, each goes again, alone. */
  private blame(unconfirmed: readonly Send[], refusal: BrokerError): void {
    for (const send of unconfirmed) if (send.prepared) this.accepted.forget(send.prepared.exchange);
    const [culprit] = unconfirmed;
    if (unconfirmed.length > 1) this.suspectsUpTo = (unconfirmed.at(-1) as Send).sequence;
    if (unconfirmed.length > 1 || !culprit?.prepared) return;
    if (refusal.replyCode === 404) {
      this.missing.set(culprit.prepared.exchange, { refusal, upTo: this.lastSequence });
    }
    culprit.fail(refusedError(culprit.prepared, refusal, culprit.writes > 1));
    this.suspectsUpTo = 0;
  }

  private readonly expire = (): void => {
    const now = performance.now();
    const dueInFlight = (send?: Send): number => (send ? send.deadline + send.timeHeld : Number.POSITIVE_INFINITY);
    const dueInLine = (): number => (this.waiting.peek()?.deadline ?? Number.POSITIVE_INFINITY) + this.timeHeld;
    const overdue = this.window.takeWhile((send) => dueInFlight(send) <= now);
    while (dueInLine() <= now) overdue.push(this.waiting.shift() as Send);
    for (const send of overdue) {
      if (send.original) send.fail(timeoutError(send.original, send.writes > 0, this.link.status, this.timeout));
    }
    if (this.window.size === 0) this.alone = undefined;
    const next = Math.min(dueInFlight(this.window.oldest), dueInLine());
    this.timer = Number.isFinite(next)
      ? setTimeout(this.expire, Math.min(next - now, this.timeout)).unref()
      : undefined;
    this.pump();
  };
}
