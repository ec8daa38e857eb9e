import type { Socket } from 'node:net';
import { decodeMethod } from '../../../test/support/wire/frames.js';
import { methodFrame } from '../../../test/support/wire/index.js';
import { expectCount } from '../../harness/counting.js';
import { scan } from './scanner.js';

export interface Traffic {
  /** Encoded publishes to cycle through, `batchSize` to a buffer. */
  batches: Buffer[];
  batchSize: number;
  bodySize: number;
  /** Deliveries that one publish causes. */
  copies: number;
  /** The most publishes that may be unconfirmed. Ten times as many may be undelivered. */
  window: number;
}

const basicDeliver = (60 << 16) | 60;
const basicAck = (60 << 16) | 80;

/** Publishes on one socket as fast as confirms allow, and acks on another, once for each read. */
export class Pump {
  private sent = 0;
  private confirmedUpTo = 0;
  private readonly confirmedAhead = new Set<number>();
  private delivered = 0;
  private bodyBytes = 0;
  private acked = 0;
  private deadline = 0;
  private done?: () => void;

  constructor(
    private readonly publisher: Socket,
    private readonly consumer: Socket,
    private readonly traffic: Traffic,
  ) {
    scan(publisher, { method: (bytes, at) => this.onConfirm(bytes, at), body() {}, drained: () => this.advance() });
    scan(consumer, {
      method: (bytes, at) => {
        expectMethod(bytes, at, basicDeliver);
        this.delivered++;
      },
      body: (size) => {
        this.bodyBytes += size;
      },
      drained: () => this.ack(),
    });
  }

  /** Publishes for `duration` ms, then waits until every message is confirmed and delivered. */
  async run(duration: number): Promise<{ deliveries: number; seconds: number }> {
    const before = this.delivered;
    const started = performance.now();
    this.deadline = started + duration;
    await new Promise<void>((resolve) => {
      this.done = resolve;
      this.advance();
    });
    const seconds = (performance.now() - started) / 1000;
    expectCount('confirms', this.confirmedUpTo, this.sent);
    expectCount('deliveries', this.delivered, this.sent * this.traffic.copies);
    expectCount('body bytes', this.bodyBytes, this.delivered * this.traffic.bodySize);
    return { deliveries: this.delivered - before, seconds };
  }

  private advance(): void {
    const { batches, batchSize, copies, window } = this.traffic;
    if (performance.now() >= this.deadline) {
      if (this.confirmedUpTo >= this.sent && this.acked >= this.sent * copies) this.done?.();
      return;
    }
    const limit = Math.min(this.confirmedUpTo + window, this.acked / copies + 10 * window);
    this.publisher.cork();
    for (; this.sent + batchSize <= limit; this.sent += batchSize)
      this.publisher.write(batches[(this.sent / batchSize) % batches.length] as Buffer);
    this.publisher.uncork();
  }

  private onConfirm(bytes: Buffer, at: number): void {
    expectMethod(bytes, at, basicAck);
    const tag = bytes.readUIntBE(at + 6, 6);
    if (bytes[at + 12]) this.confirmedUpTo = Math.max(this.confirmedUpTo, tag);
    else this.confirmedAhead.add(tag);
    while (this.confirmedAhead.delete(this.confirmedUpTo + 1)) this.confirmedUpTo++;
  }

  private ack(): void {
    // Delivery tags count up from 1 on a channel.
    const deliveryTag = Math.floor(this.bodyBytes / this.traffic.bodySize);
    if (deliveryTag > this.acked) this.consumer.write(methodFrame(1, 'basic.ack', { deliveryTag, multiple: true }));
    this.acked = deliveryTag;
    this.advance();
  }
}

function expectMethod(bytes: Buffer, at: number, id: number): void {
  if (bytes.readUInt32BE(at) !== id) throw new Error(`Unexpected ${JSON.stringify(decodeMethod(bytes.subarray(at)))}`);
}
