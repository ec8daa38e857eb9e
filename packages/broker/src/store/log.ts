import type { Entry } from '../model/entry.js';
import type { Message } from '../model/message.js';
import type { MessageLog } from '../model/store.js';
import { NO_HOLDER } from './chunk-format.js';
import type { Chunks } from './chunks.js';

const LEAST_TO_PRUNE = 64;

/** The entries of one queue, or the pending delays of one exchange, among the chunks that all of them share. */
export class Log implements MessageLog {
  /** What `destroy` must remove. Those that are gone already are weeded out once they are most of it. */
  private refs: number[] = [];
  private live = 0;
  private destroyed = false;

  constructor(
    private readonly holder: number,
    private readonly chunks: Chunks,
  ) {}

  /** Counts a stored entry as its own. */
  adopt(ref: number): void {
    this.refs.push(ref);
    this.live++;
  }

  recover(restore: (entry: Entry) => void): void {
    let seq = 0;
    for (const ref of this.refs) restore(this.chunks.entryAt(ref, ++seq));
  }

  append(entry: Entry, message: Message, durable: boolean): void {
    entry.storeRef = this.chunks.append(durable ? this.holder : NO_HOLDER, entry, message);
    this.adopt(entry.storeRef);
  }

  delivered(entry: Entry): void {
    if (!this.destroyed) this.chunks.setDeliveries(entry.storeRef, entry.returns + 1);
  }

  remove(entry: Entry): void {
    // A consumer may still ack what it holds of a deleted queue.
    if (this.destroyed) return;
    this.chunks.remove(entry.storeRef, entry.bodySize);
    if (this.refs.length > 4 * --this.live + LEAST_TO_PRUNE) this.prune();
  }

  read(entry: Entry): Message {
    return this.chunks.read(entry.storeRef);
  }

  destroy(): void {
    this.destroyed = true;
    this.prune();
    for (const ref of this.refs.splice(0)) this.chunks.remove(ref);
  }

  private prune(): void {
    this.refs = this.refs.filter((ref) => this.chunks.holds(ref));
  }
}
