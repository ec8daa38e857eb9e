import { useLayoutEffect, useState } from 'preact/hooks';

/** One value that components anywhere on the page can follow with `useStore`. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    if (Object.is(value, this.current)) return;
    this.current = value;
    for (const listener of [...this.listeners]) listener();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useLayoutEffect(() => {
    setSeen(store.value);
    return store.subscribe(() => setSeen(store.value));
  }, [store]);
  return store.value;
}

/** A store that outlives a reload and is shared by the console's tabs. */
export function savedStore<T>(name: string, initial: T): Store<T> {
  const key = `springhare.${name}`;
  const read = (): T => JSON.parse(localStorage.getItem(key) ?? 'null') ?? initial;
  const store = new Store(read());
  store.subscribe(() => localStorage.setItem(key, JSON.stringify(store.value)));
  addEventListener('storage', (event) => {
    if (event.key === key) store.set(read());
  });
  return store;
}
