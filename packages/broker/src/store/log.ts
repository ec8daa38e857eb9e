import type { Entry } from '../model/entry.js';
import type { Message } from '../model/message.js';
import type { MessageLog } from '../model/store.js';
import { NO_HOLDER } from './chunk-format.js';
import type { Chunks } from './chunks.js';

/** The entries of one queue, or the pending delays of one exchange, among the chunks that all of them share. */
export class Log implements MessageLog {
  /** The refs of what the last run left, until it is recovered. */
  private readonly left: number[] = [];

  constructor(
    private readonly holder: number,
    private readonly chunks: Chunks,
  ) {}

  /** Counts an entry of the last run as its own. */
  adopt(ref: number): void {
    this.left.push(ref);
  }

  recover(restore: (entry: Entry) => void): void {
    let seq = 0;
    for (const ref of this.left.splice(0)) restore(this.chunks.entryAt(ref, ++seq));
  }

  append(entry: Entry, message: Message, durable: boolean): void {
    entry.storeRef = this.chunks.append(durable ? this.holder : NO_HOLDER, entry, message);
  }

  delivered(entry: Entry): void {
    this.chunks.setDeliveries(entry.storeRef, entry.returns + 1);
  }

  remove(entry: Entry): void {
    this.chunks.remove(entry.storeRef, entry.bodySize);
  }

  read(entry: Entry): Message {
    return this.chunks.read(entry.storeRef);
  }
}
