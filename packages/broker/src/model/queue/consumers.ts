import type { Consumer } from '../session/consumer.js';

/** The consumers of one priority that may have room, linked in a circle. `first` is served next. */
interface Ring {
  readonly priority: number;
  first: Consumer | undefined;
}

/**
 * A queue's consumers, and whose turn it is. One that has no room leaves its ring until it is woken, so finding the
 * next costs the same however many are busy.
 */
export class Consumers {
  readonly all = new Set<Consumer>();
  /** Unacked gets, and consumers that were cancelled but have yet to ack. */
  lingering = 0;
  /** The one that is served, on a queue with a single active consumer. */
  private active: Consumer | undefined = undefined;
  /** Highest priority first. */
  private readonly rings: Ring[] = [];

  /** A quorum queue's single active consumer gives way to one of higher priority, once it has acked everything. */
  constructor(
    readonly singleActive: boolean,
    private readonly quorum: boolean,
  ) {}

  /** The count in `queue.declare-ok`. A quorum queue counts whoever may hold its messages, and not those that wait. */
  get count(): number {
    if (!this.quorum) return this.all.size;
    return this.lingering + (this.singleActive ? Math.min(1, this.all.size) : this.all.size);
  }

  isActive(consumer: Consumer): boolean {
    return !this.singleActive || consumer === this.active;
  }

  add(consumer: Consumer): void {
    this.all.add(consumer);
    this.elect();
    this.wake(consumer);
  }

  remove(consumer: Consumer): void {
    this.all.delete(consumer);
    if (consumer.unacked > 0) this.lingering++;
    this.unlink(consumer);
    if (consumer === this.active) this.active = undefined;
    this.elect();
  }

  /** Puts a consumer that may have room again at the end of the line. */
  wake(consumer: Consumer): void {
    if (consumer.next) return;
    if (this.singleActive && this.quorum) this.elect();
    if (!this.singleActive || (consumer === this.active && !this.outranked(consumer))) this.link(consumer);
  }

  /** A consumer's prefetch is used up. A classic queue notices at its next turn, so an ack before then keeps its place. */
  filled(consumer: Consumer): void {
    if (this.quorum) this.unlink(consumer);
  }

  /** The consumer whose turn it is, which then goes to the end of the line. */
  next(): Consumer | undefined {
    for (let index = 0; index < this.rings.length; index++) {
      const ring = this.rings[index] as Ring;
      for (let consumer = ring.first; consumer; consumer = ring.first) {
        ring.first = consumer.next;
        if (consumer.hasRoom()) return consumer;
        this.unlink(consumer);
      }
    }
    return undefined;
  }

  private elect(): void {
    if (!this.singleActive) return;
    if (this.active && this.outranked(this.active)) {
      this.unlink(this.active);
      if (this.active.unacked > 0) return;
      this.active = undefined;
    }
    this.active ??= this.highest();
    if (this.active) this.link(this.active);
  }

  private outranked(consumer: Consumer): boolean {
    return this.quorum && (this.highest() as Consumer).priority > consumer.priority;
  }

  private highest(): Consumer | undefined {
    let best: Consumer | undefined;
    for (const consumer of this.all) if (!best || consumer.priority > best.priority) best = consumer;
    return best;
  }

  private ringFor(priority: number): Ring {
    for (const ring of this.rings) if (ring.priority === priority) return ring;
    const ring = { priority, first: undefined };
    this.rings.splice(0, Infinity, ...this.rings.filter(({ first }) => first), ring);
    this.rings.sort((a, b) => b.priority - a.priority);
    return ring;
  }

  private link(consumer: Consumer): void {
    if (consumer.next) return;
    const ring = this.ringFor(consumer.priority);
    ring.first ??= consumer;
    const last = ring.first.previous ?? consumer;
    consumer.previous = last;
    consumer.next = ring.first;
    last.next = ring.first.previous = consumer;
  }

  private unlink(consumer: Consumer): void {
    const { previous, next } = consumer;
    if (!previous || !next) return;
    const ring = this.ringFor(consumer.priority);
    if (ring.first === consumer) ring.first = next === consumer ? undefined : next;
    previous.next = next;
    next.previous = previous;
    consumer.previous = consumer.next = undefined;
  }
}
