const reactions = new WeakMap<AbortSignal, Set<() => void>>();

function react(this: AbortSignal): void {
  for (const reaction of reactions.get(this) ?? []) reaction();
}

/**
 * Calls `reaction` when `signal` fires, and returns the function that calls that off. Any number may share a signal:
 * with listeners of their own, Node would warn of a leak at eleven, and search them all to add or remove one.
 */
export function onAbort(signal: AbortSignal | undefined, reaction: () => void): () => void {
  if (!signal) return ignore;
  const all = reactions.get(signal) ?? new Set();
  reactions.set(signal, all.add(reaction));
  if (all.size === 1) signal.addEventListener('abort', react);
  return (): void => {
    if (all.delete(reaction) && all.size === 0) signal.removeEventListener('abort', react);
  };
}

/** Resolves as `work` does, or to `undefined` once `signal` has fired. `work` must not reject. */
export function until<T>(signal: AbortSignal, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const detach = onAbort(signal, () => resolve(undefined));
    if (signal.aborted) resolve(undefined);
    void work.then(resolve).finally(detach);
  });
}

export function isPromise<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function';
}

export function ignore(): void {}

export type Eventually<T> = T | Promise<T>;

/** `then`, at once for a value that is there already. Not for users' values, which may have a `then` of their own. */
export function andThen<T, Next>(value: Eventually<T>, next: (value: T) => Eventually<Next>): Eventually<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
