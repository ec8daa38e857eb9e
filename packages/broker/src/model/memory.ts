import type { Message } from './message.js';

// What the objects take on the heap, rounded up.
const MESSAGE_OVERHEAD = 256;
const ENTRY_OVERHEAD = 128;

const PAGE_OUT_ABOVE = 48 * 2 ** 20;
const SHORT_BACKLOG = 4096;
const SWEEP_EVERY = 16 * 2 ** 20;
/** A sweep stops the broker, so it does not wait for more messages than this to copy. */
const MOST_TO_SWEEP = 8192;
const SLAB_SIZE = 256 * 1024;
const LARGE_BODY = 32 * 1024;

/**
 * Counts the memory that waiting messages take, and keeps that count honest. A message starts as a range of a socket's
 * chunk, so that one which passes through is never copied; but one that stays would keep the whole chunk alive. So now
 * and then those still here are copied out, each queue's together, since they will also leave together.
 */
export class Memory {
  /** Bytes. */
  used = 0;
  /** What the entries of messages that are paged out take. It counts toward the limit, but paging cannot lower it. */
  private index = 0;
  private full = false;
  private sinceSweep = 0;
  /** The messages that came since the last sweep, with a gap for each that has gone, and who first held each. */
  private readonly recent: (Message | undefined)[] = [];
  private readonly owners: (object | undefined)[] = [];
  private slots = 0;
  private unswept = 0;
  private readonly pageOutAbove: number;

  constructor(
    readonly limit: number,
    private readonly onFull: (full: boolean) => void,
  ) {
    this.pageOutAbove = Math.min(PAGE_OUT_ABOVE, limit / 4);
  }

  /** Whether a message that joins a backlog of this length should wait on disk, where there is one. */
  shouldPageOut(backlog: number): boolean {
    return this.used > (backlog > SHORT_BACKLOG ? this.pageOutAbove : 2 * this.pageOutAbove);
  }

  /** Notes a message that came in, kept or not: either way it fills chunks that others may keep alive. */
  arrived(message: Message): void {
    this.sinceSweep += message.contentSize + 64;
    if (this.sinceSweep > SWEEP_EVERY || this.unswept > MOST_TO_SWEEP) this.sweep();
  }

  hold(message: Message, owner: object): void {
    this.used += ENTRY_OVERHEAD;
    if (message.holders++ === 0) {
      this.used += weigh(message);
      message.slot = this.slots++;
      this.unswept++;
      this.recent[message.slot] = message;
      this.owners[message.slot] = owner;
    }
    this.check();
  }

  release(message: Message): void {
    this.used -= ENTRY_OVERHEAD;
    if (--message.holders === 0) {
      this.used -= weigh(message);
      this.forget(message);
    }
    this.check();
  }

  countPagedOut(entries: 1 | -1): void {
    this.index += entries * ENTRY_OVERHEAD;
    this.check();
  }

  private forget(message: Message): void {
    if (message.slot < 0) return;
    this.recent[message.slot] = undefined;
    this.unswept--;
    if (message.slot === this.slots - 1) this.slots--;
    message.slot = -1;
  }

  private check(): void {
    const full = this.used + this.index > (this.full ? this.limit * 0.9 : this.limit);
    if (full === this.full) return;
    this.full = full;
    this.onFull(full);
  }

  private sweep(): void {
    const groups = new Map<object | undefined, Message[]>();
    this.recent.forEach((message, slot) => {
      if (!message) return;
      message.slot = -1;
      message.forgetProperties();
      const group = groups.get(this.owners[slot]);
      if (message.bodySize >= LARGE_BODY) message.moveProperties();
      else if (group) group.push(message);
      else groups.set(this.owners[slot], [message]);
    });
    for (const group of groups.values()) moveToSlabs(group);
    this.recent.fill(undefined);
    this.owners.fill(undefined);
    this.slots = this.unswept = this.sinceSweep = 0;
  }
}

function weigh(message: Message): number {
  return MESSAGE_OVERHEAD + message.contentSize + message.routingKey.length + 64 * message.extraKeys.length;
}

function moveToSlabs(messages: readonly Message[]): void {
  let left = messages.reduce((sum, message) => sum + message.contentSize, 0);
  let slab = Buffer.alloc(0);
  let at = 0;
  for (const message of messages) {
    const size = message.contentSize;
    if (at + size > slab.length) {
      slab = Buffer.allocUnsafeSlow(Math.max(size, Math.min(left, SLAB_SIZE)));
      at = 0;
    }
    at = message.moveTo(slab, at);
    left -= size;
  }
}
