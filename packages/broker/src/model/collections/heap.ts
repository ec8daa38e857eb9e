/** A binary heap, whose first item is the one that comes `before` all others. */
export class Heap<T> {
  private items: T[] = [];

  constructor(private readonly before: (a: T, b: T) => boolean) {}

  get length(): number {
    return this.items.length;
  }

  peek(): T | undefined {
    return this.items.length === 0 ? undefined : this.items[0];
  }

  push(item: T): void {
    const items = this.items;
    let index = items.length;
    items.push(item);
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (!this.before(item, items[parent] as T)) break;
      items[index] = items[parent] as T;
      index = parent;
    }
    items[index] = item;
  }

  shift(): T | undefined {
    const first = this.peek();
    const last = this.items.pop();
    if (this.items.length > 0) this.sink(0, last as T);
    return first;
  }

  /** Any one that passes, and not the first in order. */
  find(test: (item: T) => boolean): T | undefined {
    return this.items.find(test);
  }

  retain(keep: (item: T) => boolean): void {
    this.items = this.items.filter(keep);
    for (let index = (this.items.length >> 1) - 1; index >= 0; index--) this.sink(index, this.items[index] as T);
  }

  /** In order, at a cost that grows with the items visited and not with the heap. */
  *[Symbol.iterator](): Generator<T> {
    const items = this.items;
    const frontier = new Heap<number>((a, b) => this.before(items[a] as T, items[b] as T));
    for (let index: number | undefined = 0; index !== undefined && index < items.length; index = frontier.shift()) {
      yield items[index] as T;
      for (const child of [2 * index + 1, 2 * index + 2]) if (child < items.length) frontier.push(child);
    }
  }

  private sink(start: number, item: T): void {
    const items = this.items;
    let index = start;
    for (let child = 2 * index + 1; child < items.length; child = 2 * index + 1) {
      if (child + 1 < items.length && this.before(items[child + 1] as T, items[child] as T)) child++;
      if (!this.before(items[child] as T, item)) break;
      items[index] = items[child] as T;
      index = child;
    }
    items[index] = item;
  }
}
