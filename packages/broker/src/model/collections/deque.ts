const SMALLEST = 8;

/** A first-in, first-out ring with O(1) ends, which gives memory back as it empties. */
export class Deque<T> {
  length = 0;
  private items: (T | undefined)[] = emptySlots(SMALLEST);
  private head = 0;

  push(item: T): void {
    if (this.length === this.items.length) this.resize(this.length * 2);
    this.items[(this.head + this.length++) & (this.items.length - 1)] = item;
  }

  peek(): T | undefined {
    return this.items[this.head];
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const items = this.items;
    const item = items[this.head];
    items[this.head] = undefined;
    this.head = (this.head + 1) & (items.length - 1);
    if (--this.length * 8 < items.length && items.length > 4096) this.resize(items.length / 4);
    return item;
  }

  retain(keep: (item: T) => boolean): void {
    for (let left = this.length; left > 0; left--) {
      const item = this.shift() as T;
      if (keep(item)) this.push(item);
    }
  }

  *[Symbol.iterator](): Generator<T> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }

  private at(index: number): T {
    return this.items[(this.head + index) & (this.items.length - 1)] as T;
  }

  private resize(capacity: number): void {
    const items = emptySlots<T>(capacity);
    for (let index = 0; index < this.length; index++) items[index] = this.at(index);
    this.items = items;
    this.head = 0;
  }
}

function emptySlots<T>(count: number): (T | undefined)[] {
  return new Array(count).fill(undefined);
}
