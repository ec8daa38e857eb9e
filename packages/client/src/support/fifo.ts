/** A queue with O(1) ends. `Array.shift` copies the whole array once it is large. */
export class Fifo<T> {
  private items: (T | undefined)[] = [];
  private head = 0;

  get length(): number {
    return this.items.length - this.head;
  }

  peek(): T | undefined {
    return this.items[this.head];
  }

  push(item: T): void {
    this.items.push(item);
  }

  shift(): T | undefined {
    const item = this.items[this.head];
    if (item === undefined) return undefined;
    this.items[this.head++] = undefined;
    if (this.head >= 1024 && this.head >= 4 * this.length) {
      this.items = this.items.slice(this.head);
      this.head = 0;
    }
    return item;
  }

  /** Puts `items` in front of everything else, in their order. */
  prepend(items: readonly T[]): void {
    if (items.length > this.head) {
      // Leaving room in front keeps a series of these calls from copying the whole queue each time.
      const room = items.length + this.length;
      this.items = new Array<T | undefined>(room).fill(undefined).concat(this.items.slice(this.head));
      this.head = room;
    }
    for (let index = items.length - 1; index >= 0; index--) this.items[--this.head] = items[index];
  }

  toArray(): T[] {
    return this.items.slice(this.head) as T[];
  }

  /** Empties the queue, and returns what it held. */
  clear(): T[] {
    const held = this.toArray();
    this.items = [];
    this.head = 0;
    return held;
  }
}
