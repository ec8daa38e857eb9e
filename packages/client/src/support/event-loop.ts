const TICK = 250;

const watchers = new Set<() => void>();
let timer: NodeJS.Timeout | undefined;
let lastTick = 0;
let lastBlock = { length: 0, end: 0 };

function tick(): void {
  const now = performance.now();
  const length = now - lastTick - TICK;
  if (length > TICK) lastBlock = { length, end: now };
  lastTick = now;
  for (const watcher of watchers) watcher();
}

/** Calls `onTick` four times a second of real time, until the returned function is called. It keeps no process alive. */
export function watchEventLoop(onTick: () => void): () => void {
  if (!timer) lastTick = performance.now();
  timer ??= setInterval(tick, TICK).unref();
  const watcher = (): void => onTick();
  watchers.add(watcher);
  return (): void => {
    watchers.delete(watcher);
    if (watchers.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** Milliseconds for which the event loop was blocked, if that ended in the last `period`. Known only while it is watched. */
export function blockedWithin(period: number): number {
  const now = performance.now();
  const present = timer ? now - lastTick - TICK : 0;
  return Math.max(0, present, now - lastBlock.end <= period ? lastBlock.length : 0);
}
