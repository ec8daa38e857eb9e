import { setImmediate } from 'node:timers/promises';
import type { Entry } from '../../model/entry.js';
import type { Message } from '../../model/message.js';
import type { Queue } from '../../model/queue/queue.js';

const SLICE_MS = 10;

/** A few facts about each message of a queue, read from its headers once and kept for as long as it is there. */
export class Summaries<Summary> {
  private readonly known = new WeakMap<Entry, Summary>();

  constructor(private readonly read: (message: Message, queue: Queue) => Summary) {}

  of(queue: Queue, entry: Entry): Summary {
    if (this.known.has(entry)) return this.known.get(entry) as Summary;
    const message = queue.storage.get(entry);
    const summary = this.read(message, queue);
    message.forgetProperties();
    this.known.set(entry, summary);
    return summary;
  }

  /** Reads those that are there now in slices, so that `of` can then go through a long queue without a stall. */
  async prepare(queue: Queue): Promise<void> {
    const { lastSeq } = queue;
    while (!this.readSome(queue, lastSeq)) await setImmediate();
  }

  /** Returns whether none is left. Each slice first passes those that are known, and gets at least as long again. */
  private readSome(queue: Queue, lastSeq: number): boolean {
    const start = performance.now();
    let end: number | undefined;
    for (const entry of queue.entries()) {
      if (entry.seq > lastSeq || this.known.has(entry)) continue;
      const now = performance.now();
      end ??= now + Math.max(SLICE_MS, now - start);
      if (now > end) return false;
      this.of(queue, entry);
    }
    return true;
  }
}
