import { AsyncLocalStorage, createHook } from 'node:async_hooks';

/**
 * Runs `work`, and tells `onRun` how many milliseconds each of its stretches between two waits has taken, until it is
 * stopped. This slows every promise in the process, so it is for suspects alone.
 */
export function timeEachRun<T>(work: () => T, onRun: (length: number) => void): { result: T; stop(): void } {
  const scope = new AsyncLocalStorage<true>();
  const starts: (number | undefined)[] = [];
  const before = (): void => void starts.push(scope.getStore() && performance.now());
  const after = (): void => {
    const start = starts.pop();
    if (start !== undefined) onRun(performance.now() - start);
  };
  const hook = createHook({ before, after }).enable();
  const start = performance.now();
  const result = scope.run(true, work);
  onRun(performance.now() - start);
  const stop = (): void => {
    hook.disable();
    scope.disable();
  };
  return { result, stop };
}
