import { Entry } from '../model/entry.js';
import type { Message } from '../model/message.js';
import type { MessageLog } from '../model/store.js';
import type { Chunk } from './chunk.js';
import { NO_HOLDER, type Row } from './chunk-format.js';
import { type Chunks, refOf, slotOf } from './chunks.js';

/** The entries of one queue, or the pending delays of one exchange, among the chunks that all of them share. */
export class Log implements MessageLog {
  /** The slots of its entries in each chunk. A removed slot stays listed until the last one of its chunk goes. */
  private readonly shares = new Map<Chunk, { live: number; readonly slots: number[] }>();
  private recovered: Entry[] = [];

  constructor(
    private readonly holder: number,
    private readonly chunks: Chunks,
  ) {}

  /** Takes an entry that the last run left. */
  adopt(chunk: Chunk, { slot, bodySize, priority, deadline }: Row, returns: number): void {
    const entry = new Entry(this.recovered.length + 1, undefined, bodySize, priority, deadline);
    entry.returns = returns;
    entry.logged = true;
    entry.storeRef = refOf(chunk, slot);
    this.recovered.push(entry);
    this.share(chunk, slot);
  }

  recover(restore: (entry: Entry) => void): void {
    const entries = this.recovered;
    this.recovered = [];
    for (const entry of entries) restore(entry);
  }

  append(entry: Entry, message: Message, durable: boolean): void {
    this.share(this.chunks.append(durable ? this.holder : NO_HOLDER, entry, message), slotOf(entry));
  }

  delivered(entry: Entry): void {
    const chunk = this.chunks.of(entry);
    if (!this.shares.has(chunk)) return;
    chunk.setDeliveries(slotOf(entry), entry.returns + 1);
    this.chunks.touch(chunk);
  }

  remove(entry: Entry): void {
    const chunk = this.chunks.of(entry);
    const share = this.shares.get(chunk);
    // A consumer may still ack what it holds of a deleted queue.
    if (share === undefined) return;
    if (--share.live === 0) this.shares.delete(chunk);
    this.chunks.remove(chunk, slotOf(entry), entry.bodySize);
  }

  read(entry: Entry): Message {
    return this.chunks.of(entry).read(slotOf(entry));
  }

  destroy(): void {
    for (const [chunk, { slots }] of this.shares) {
      for (const slot of slots) {
        if (chunk.holds(slot)) this.chunks.remove(chunk, slot, chunk.row(slot).bodySize);
      }
    }
    this.shares.clear();
  }

  private share(chunk: Chunk, slot: number): void {
    const share = this.shares.get(chunk);
    if (share === undefined) this.shares.set(chunk, { live: 1, slots: [slot] });
    else {
      share.live++;
      share.slots.push(slot);
    }
  }
}
