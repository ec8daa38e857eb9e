import { stringifyExactJson } from '#conventions';
import type { Exchange } from '../../model/exchange.js';
import type { Message } from '../../model/message.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { messageJson } from '../views/message.js';
import { readsAll, requireReadsAll, truncation } from './reading.js';

const BACKLOG_BYTES = 2 ** 20;

export function tailRoutes(api: Api): void {
  api.get('/api/springhare/tail/:vhost/:exchange', (call) => {
    const exchange = call.exchange();
    const session = call.session();
    requireReadsAll(session, exchange);
    const stillAllowed = (): boolean => call.is('management') && readsAll(session, exchange.name);
    const stream = new ReadableStream(
      new Tail(call, exchange, stillAllowed),
      new ByteLengthQueuingStrategy({ highWaterMark: BACKLOG_BYTES }),
    );
    return new Response(stream, {
      headers: { 'content-type': 'application/x-ndjson', 'transfer-encoding': 'chunked' },
    });
  });
}

/** Copies what passes through an exchange to a reader, and counts what it leaves out rather than hold it. */
class Tail {
  private readonly truncate: number;
  private readonly maxRate: number;
  private output!: ReadableStreamDefaultController<Uint8Array>;
  private timer: NodeJS.Timeout | undefined;
  private shownThisSecond = 0;
  /** The exchange's count of publishes, up to which each has been shown or reported as skipped. */
  private accountedFor = 0;
  private unsent = '';
  private sending: NodeJS.Immediate | undefined;

  constructor(
    private readonly call: Call,
    private readonly exchange: Exchange,
    private readonly stillAllowed: () => boolean,
  ) {
    this.truncate = truncation(call);
    this.maxRate = call.count('max_rate', 100, 100_000);
  }

  start(output: ReadableStreamDefaultController<Uint8Array>): void {
    this.output = output;
    this.accountedFor = this.exchange.publishIn;
    this.exchange.taps.add(this.tap);
    this.timer = setInterval(() => this.everySecond(), 1000).unref();
    this.write({ type: 'open' });
  }

  cancel(): void {
    this.exchange.taps.delete(this.tap);
    clearInterval(this.timer);
    clearImmediate(this.sending);
  }

  private get readerKeepsUp(): boolean {
    return (this.output.desiredSize ?? 0) > this.unsent.length;
  }

  private readonly tap = (message: Message): void => {
    if (this.shownThisSecond >= this.maxRate || !this.readerKeepsUp) {
      // For the rest of the second, publishers pay nothing.
      this.exchange.taps.delete(this.tap);
      return;
    }
    this.shownThisSecond++;
    this.accountedFor++;
    const { model } = this.exchange.vhost;
    // This runs inside somebody's publish, which must not fail for a tail's sake.
    model.guarded(() =>
      this.write({ type: 'message', at: model.clock.now(), ...messageJson(message, { truncate: this.truncate }) }),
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
    const hungUp = this.call.request.socket.destroyed || this.call.request.method === 'HEAD';
    if (!hungUp && !this.exchange.deleted && this.stillAllowed()) return;
    this.cancel();
    this.send();
    this.output.close();
  }

  private write(line: object): void {
    this.unsent += `${stringifyExactJson(line)}\n`;
    this.sending ??= setImmediate(() => this.send());
  }

  /** One write for a turn's lines, since each costs a system call here and a wake-up for the reader. */
  private send(): void {
    if (this.unsent) this.output.enqueue(Buffer.from(this.unsent));
    this.unsent = '';
    this.sending = undefined;
  }
}
