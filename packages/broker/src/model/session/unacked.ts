import type { Entry } from '../entry.js';
import { preconditionFailed } from '../errors.js';
import type { Queue } from '../queue/queue.js';
import type { Consumer } from './consumer.js';

export interface Delivery {
  readonly tag: number;
  readonly queue: Queue;
  readonly entry: Entry;
  /** `undefined` for `basic.get`. */
  readonly consumer: Consumer | undefined;
  readonly sentAt: number;
}

// The order of rejected messages shows in quorum queues and in dead letters, and RabbitMQ sorts them by consumer.

/** For a nack or a recover: gets first, and then consumers by their tags. */
export function sortByConsumerTag(deliveries: Delivery[]): Delivery[] {
  const consumer = deliveries[0]?.consumer;
  return deliveries.every((delivery) => delivery.consumer === consumer) ? deliveries : deliveries.sort(byConsumerTag);
}

function byConsumerTag(a: Delivery, b: Delivery): number {
  const [first, second] = [a.consumer?.tag ?? '', b.consumer?.tag ?? ''];
  return first === second ? 0 : first < second ? -1 : 1;
}

/** For a channel that closes: consumers in the order that they began, and then gets by their tags, as text. */
export function byConsumerAge(a: Delivery, b: Delivery): number {
  if (a.consumer && b.consumer) return a.consumer.number - b.consumer.number;
  return a.consumer || (!b.consumer && String(a.tag) < String(b.tag)) ? -1 : 1;
}

/**
 * A channel's unacked deliveries, by rising tag. One that is settled out of order leaves a gap, and gaps are closed
 * once they outnumber the rest, so every order of acks costs about the same.
 */
export class Unacked {
  size = 0;
  private tags: number[] = [];
  private deliveries: (Delivery | undefined)[] = [];
  /** Everything before this index is settled. */
  private first = 0;

  add(delivery: Delivery): void {
    this.tags.push(delivery.tag);
    this.deliveries.push(delivery);
    this.size++;
  }

  /** Removes a delivery, or with `multiple` all up to it; tag 0 then means all. Throws for an unknown tag. */
  take(tag: number, multiple: boolean): Delivery[] {
    const last = multiple && tag === 0 ? this.tags.length - 1 : this.indexOf(tag);
    const { deliveries } = this;
    const taken = multiple ? this.takeUpTo(last) : [deliveries[last] as Delivery];
    if (!multiple) deliveries[last] = undefined;
    while (this.first < deliveries.length && !deliveries[this.first]) this.first++;
    this.size -= taken.length;
    if (deliveries.length > 2 * this.size + 1024) this.reset(this.list());
    return taken;
  }

  /** Takes back deliveries whose acks were rolled back. */
  restore(deliveries: readonly Delivery[]): void {
    if (deliveries.length > 0) this.reset([...this.list(), ...deliveries].sort((a, b) => a.tag - b.tag));
  }

  list(): Delivery[] {
    return this.deliveries.slice(this.first).filter((delivery) => delivery !== undefined);
  }

  private takeUpTo(last: number): Delivery[] {
    const { deliveries, first } = this;
    const range = deliveries.slice(first, last + 1);
    deliveries.fill(undefined, first, last + 1);
    this.first = Math.max(first, last + 1);
    return range.includes(undefined) ? range.filter((delivery) => delivery !== undefined) : (range as Delivery[]);
  }

  private reset(deliveries: Delivery[]): void {
    this.deliveries = deliveries;
    this.tags = deliveries.map(({ tag }) => tag);
    this.size = deliveries.length;
    this.first = 0;
  }

  private indexOf(tag: number): number {
    const { tags } = this;
    let low = this.first;
    // Tags rise by at least one, so the tag is here or before; and here unless a gap was closed.
    let high = low < tags.length ? Math.min(tags.length - 1, low + tag - (tags[low] as number)) : -1;
    if (high >= low && tags[high] === tag) low = high;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tags[middle] as number) < tag) low = middle + 1;
      else high = middle;
    }
    if (tags[low] !== tag || !this.deliveries[low]) throw preconditionFailed(`unknown delivery tag ${tag}`);
    return low;
  }
}
