import { decodeMethod } from '../../../test/support/wire/frames.js';
import { type Fields, Wire } from '../../../test/support/wire/index.js';
import { scan } from '../broker/scanner.js';

const basicDeliver = (60 << 16) | 60;
const queueDeclareOk = (50 << 16) | 11;
const connectionCloseOk = (10 << 16) | 51;

/** Writes encoded frames on one channel, and counts the methods that come back without decoding them. */
export class CountingClient {
  private readonly counts = new Map<number, number>();
  private lastAnswer: Fields = {};
  private wake?: () => void;

  private constructor(private readonly wire: Wire) {
    scan(wire.socket, { method: (bytes, at) => this.count(bytes, at), body() {}, drained: () => this.wake?.() });
  }

  static async open(url: string): Promise<CountingClient> {
    return new CountingClient(await Wire.open(url));
  }

  get deliveries(): number {
    return this.counts.get(basicDeliver) ?? 0;
  }

  write(...frames: Buffer[]): void {
    for (const bytes of frames) this.wire.socket.write(bytes);
  }

  async until(condition: () => boolean): Promise<void> {
    while (!condition()) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  /** How many messages a queue has ready. The answer comes once the queue has handled all that was written before. */
  async ready(queue: string): Promise<number> {
    const answered = this.counts.get(queueDeclareOk);
    this.wire.send(1, 'queue.declare', { queue, passive: true });
    await this.until(() => this.counts.get(queueDeclareOk) !== answered);
    return this.lastAnswer.messageCount;
  }

  async close(): Promise<void> {
    this.wire.send(0, 'connection.close', { replyCode: 200 });
    await this.until(() => this.counts.has(connectionCloseOk));
    this.wire.socket.destroy();
  }

  private count(bytes: Buffer, at: number): void {
    const id = bytes.readUInt32BE(at);
    this.counts.set(id, (this.counts.get(id) ?? 0) + 1);
    if (id === basicDeliver) return;
    const { name, fields } = decodeMethod(bytes.subarray(at));
    if (name.endsWith('.close')) throw new Error(fields.replyText);
    this.lastAnswer = fields;
  }
}
