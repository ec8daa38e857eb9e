import { Deque } from '../collections/deque.js';
import { Heap } from '../collections/heap.js';
import type { Entry } from '../entry.js';
import { type FieldTable, integerOf } from '../fields.js';
import type { QueueType } from './arguments.js';

/** The entries that are ready in a queue, in the order of delivery. */
export interface Backlog extends Iterable<Entry> {
  push(entry: Entry): void;
  /** Takes back an entry that was delivered. */
  putBack(entry: Entry): void;
  peek(): Entry | undefined;
  shift(): Entry | undefined;
  retain(keep: (entry: Entry) => boolean): void;
  /** A message found it empty, and went straight to a consumer. */
  bypassed?(): void;
}

export function createBacklog(type: QueueType, args: FieldTable): Backlog {
  if (type === 'quorum') return new QuorumBacklog();
  const maxPriority = integerOf(args.get('x-max-priority'));
  return maxPriority === undefined ? new PlainBacklog() : new PriorityBacklog(Math.max(1, maxPriority));
}

const older = (a: Entry, b: Entry): boolean => a.seq < b.seq;

/** Whatever was delivered is older than whatever was not, so putting it back in its place needs only a small heap. */
class PlainBacklog implements Backlog {
  private readonly fresh = new Deque<Entry>();
  private readonly returned = new Heap(older);

  push(entry: Entry): void {
    this.fresh.push(entry);
  }

  putBack(entry: Entry): void {
    this.returned.push(entry);
  }

  peek(): Entry | undefined {
    return this.returned.peek() ?? this.fresh.peek();
  }

  shift(): Entry | undefined {
    return this.returned.length > 0 ? this.returned.shift() : this.fresh.shift();
  }

  retain(keep: (entry: Entry) => boolean): void {
    this.returned.retain(keep);
    this.fresh.retain(keep);
  }

  *[Symbol.iterator](): Generator<Entry> {
    yield* this.returned;
    yield* this.fresh;
  }
}

class PriorityBacklog implements Backlog {
  private readonly levels: (PlainBacklog | undefined)[];
  /** No level above this one has an entry. */
  private top = 0;

  constructor(private readonly maxPriority: number) {
    this.levels = new Array(maxPriority + 1).fill(undefined);
  }

  push(entry: Entry): void {
    this.levelFor(entry).push(entry);
  }

  putBack(entry: Entry): void {
    this.levelFor(entry).putBack(entry);
  }

  peek(): Entry | undefined {
    while (this.top > 0 && !this.levels[this.top]?.peek()) this.top--;
    return this.levels[this.top]?.peek();
  }

  shift(): Entry | undefined {
    return this.peek() && this.levels[this.top]?.shift();
  }

  retain(keep: (entry: Entry) => boolean): void {
    for (const level of this.levels) level?.retain(keep);
  }

  *[Symbol.iterator](): Generator<Entry> {
    for (const level of this.levels.toReversed()) if (level) yield* level;
  }

  private levelFor(entry: Entry): PlainBacklog {
    const priority = Math.min(entry.priority, this.maxPriority);
    this.top = Math.max(this.top, priority);
    this.levels[priority] ??= new PlainBacklog();
    return this.levels[priority];
  }
}

const HIGHEST_NORMAL_PRIORITY = 4;

/** High entries go first, but every third message taken is whichever came first. */
function normalIsNext(normal: Entry | undefined, high: Entry | undefined, taken: number): boolean {
  return !high || (normal !== undefined && taken % 3 === 2 && older(normal, high));
}

/** As RabbitMQ's quorum queue orders messages: returned ones first, as they came back, and then two priorities. */
class QuorumBacklog implements Backlog {
  private readonly returned = new Deque<Entry>();
  private readonly high = new Deque<Entry>();
  private readonly normal = new Deque<Entry>();
  private taken = 0;

  push(entry: Entry): void {
    (entry.priority > HIGHEST_NORMAL_PRIORITY ? this.high : this.normal).push(entry);
  }

  putBack(entry: Entry): void {
    this.returned.push(entry);
  }

  peek(): Entry | undefined {
    return this.nextLine().peek();
  }

  shift(): Entry | undefined {
    const line = this.nextLine();
    if (line !== this.returned) this.taken++;
    return line.shift();
  }

  retain(keep: (entry: Entry) => boolean): void {
    for (const line of [this.returned, this.high, this.normal]) line.retain(keep);
    if (!this.peek()) this.taken = 0;
  }

  bypassed(): void {
    this.taken++;
  }

  *[Symbol.iterator](): Generator<Entry> {
    yield* this.returned;
    const [normals, highs] = [this.normal[Symbol.iterator](), this.high[Symbol.iterator]()];
    let [normal, high] = [normals.next().value, highs.next().value];
    for (let { taken } = this; normal || high; taken++) {
      const normalFirst = normalIsNext(normal, high, taken);
      yield normalFirst ? normal : high;
      if (normalFirst) normal = normals.next().value;
      else high = highs.next().value;
    }
  }

  private nextLine(): Deque<Entry> {
    if (this.returned.length > 0) return this.returned;
    return normalIsNext(this.normal.peek(), this.high.peek(), this.taken) ? this.normal : this.high;
  }
}
