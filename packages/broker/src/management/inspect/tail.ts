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
  private skipped = 0;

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
    this.exchange.taps.add(this.tap);
    this.timer = setInterval(() => this.everySecond(), 1000).unref();
    this.write({ type: 'open' });
  }

  cancel(): void {
    this.exchange.taps.delete(this.tap);
    clearInterval(this.timer);
  }

  private get readerKeepsUp(): boolean {
    return (this.output.desiredSize ?? 0) > 0;
  }

  private readonly tap = (message: Message): void => {
    if (this.shownThisSecond >= this.maxRate || !this.readerKeepsUp) {
      this.skipped++;
      return;
    }
    this.shownThisSecond++;
    const { model } = this.exchange.vhost;
    // This runs inside somebody's publish, which must not fail for a tail's sake.
    model.guarded(() =>
      this.write({ type: 'message', at: model.clock.now(), ...messageJson(message, { truncate: this.truncate }) }),
    );
  };

  private everySecond(): void {
    this.shownThisSecond = 0;
    if (this.skipped > 0 && this.readerKeepsUp) {
      this.write({ type: 'skipped', count: this.skipped });
      this.skipped = 0;
    }
    const hungUp = this.call.request.socket.destroyed || this.call.request.method === 'HEAD';
    if (!hungUp && !this.exchange.deleted && this.stillAllowed()) return;
    this.cancel();
    this.output.close();
  }

  private write(line: object): void {
    this.output.enqueue(Buffer.from(`${JSON.stringify(line)}\n`));
  }
}
