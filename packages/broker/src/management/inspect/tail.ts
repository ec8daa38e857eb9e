import { stringifyExactJson } from '#conventions';
import type { Exchange } from '../../model/exchange.js';
import type { Message } from '../../model/message.js';
import { messageJson } from '../views/message.js';

export const BACKLOG_BYTES = 2 ** 20;

export interface TailReader {
  readonly truncate: number;
  readonly maxRate: number;
  /** How many more bytes it would take now. */
  room(): number;
  take(lines: string): void;
  /** Whether it is still there, and still may read. */
  isReading(): boolean;
  end(): void;
}

/** Copies what passes through an exchange to a reader, and counts what it leaves out rather than hold it. */
export class Tail {
  private readonly timer: NodeJS.Timeout;
  private shownThisSecond = 0;
  /** The exchange's count of publishes, up to which each has been shown or reported as skipped. */
  private accountedFor: number;
  private unsent = '';
  private sending: NodeJS.Immediate | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly reader: TailReader,
  ) {
    this.accountedFor = exchange.publishIn;
    exchange.taps.add(this.tap);
    this.timer = setInterval(() => this.everySecond(), 1000).unref();
    this.write({ type: 'open' });
    this.send();
  }

  cancel(): void {
    this.exchange.taps.delete(this.tap);
    clearInterval(this.timer);
    clearImmediate(this.sending);
  }

  private get readerKeepsUp(): boolean {
    return this.reader.room() > this.unsent.length;
  }

  private readonly tap = (message: Message): void => {
    if (this.shownThisSecond >= this.reader.maxRate || !this.readerKeepsUp || !this.reader.isReading()) {
      // For the rest of the second, publishers pay nothing.
      this.exchange.taps.delete(this.tap);
      return;
    }
    this.shownThisSecond++;
    this.accountedFor++;
    const { model } = this.exchange.vhost;
    // This runs inside somebody's publish, which must not fail for a tail's sake.
    model.guarded(() =>
      this.write({
        type: 'message',
        at: model.clock.now(),
        ...messageJson(message, { truncate: this.reader.truncate }),
      }),
    );
  };

  private everySecond(): void {
    this.shownThisSecond = 0;
    const skipped = this.exchange.publishIn - this.accountedFor;
    if (this.readerKeepsUp) {
      if (skipped > 0) this.write({ type: 'skipped', count: skipped });
      this.accountedFor += skipped;
      this.exchange.taps.add(this.tap);
    }
    if (!this.exchange.deleted && this.reader.isReading()) return;
    this.cancel();
    this.send();
    this.reader.end();
  }

  private write(line: object): void {
    this.unsent += `${stringifyExactJson(line)}\n`;
    this.sending ??= setImmediate(() => this.send());
  }

  /** One write for a turn's lines, since each costs a system call here and a wake-up for the reader. */
  private send(): void {
    if (this.unsent) this.reader.take(this.unsent);
    this.unsent = '';
    clearImmediate(this.sending);
    this.sending = undefined;
  }
}
