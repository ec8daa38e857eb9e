import { setTimeout as sleep } from 'node:timers/promises';

/** A process that dies soon after it starts, whatever it handles, must not take a suspect with it. */
const START_UP_TIME = 500;

// These are the process's, since a death is: two listeners' suspects that ran side by side would share the blame.
let firstStart: number | undefined;
let last: Promise<void> = Promise.resolve();
let takers = 0;

export function noteListenerStart(): void {
  firstStart ??= performance.now();
}

export function isTrialLockTaken(): boolean {
  return takers > 0;
}

/** Resolves, once no other suspect is running in this process, to the function that lets the next one run. */
export async function takeTrialLock(): Promise<() => void> {
  const earlier = last;
  let release!: () => void;
  last = new Promise((resolve) => {
    release = resolve;
  });
  takers++;
  await earlier;
  const early = (firstStart ?? 0) + START_UP_TIME - performance.now();
  if (early > 0) await sleep(early);
  return (): void => {
    takers--;
    release();
  };
}
