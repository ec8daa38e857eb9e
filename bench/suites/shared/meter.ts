import { setTimeout as sleep } from 'node:timers/promises';
import { expectCount } from '../../harness/index.js';

/** Operations a second, and this process's CPU microseconds for each. */
export type Speed = { value: number; CPU: number };

/** Starts timing, and gives the function that ends it. */
export function stopwatch(): (operations: number) => Speed {
  const started = performance.now();
  const cpuBefore = process.cpuUsage();
  return (operations: number): Speed => {
    const { user, system } = process.cpuUsage(cpuBefore);
    return { value: (operations * 1000) / (performance.now() - started), CPU: (user + system) / operations };
  };
}

/** Expects each of the numbers below `total` once, and times all but the first fifth, which warms the code up. */
export class Arrivals {
  readonly speed: Promise<Speed>;
  private readonly seen: Uint8Array;
  private readonly warmUp: number;
  private count = 0;
  private stop = stopwatch();
  private finish!: (speed: Speed) => void;

  constructor(private readonly total: number) {
    this.seen = new Uint8Array(total);
    this.warmUp = Math.floor(total / 5);
    this.speed = new Promise((resolve) => {
      this.finish = resolve;
    });
  }

  add(id: number): void {
    this.seen[id] = 1;
    if (++this.count === this.warmUp) this.stop = stopwatch();
    if (this.count === this.total) this.finish(this.stop(this.total - this.warmUp));
  }

  verify(): void {
    expectCount('deliveries', this.count, this.total);
    expectCount('distinct messages', this.seen.filter(Boolean).length, this.total);
  }
}

/** Keeps `inFlight` operations going for as long as `more` says, and gives how many ran. They are numbered from 0. */
export async function keepInFlight(
  inFlight: number,
  more: (started: number) => boolean,
  operation: (id: number) => Promise<unknown>,
): Promise<number> {
  let started = 0;
  const lane = async (): Promise<void> => {
    while (more(started)) await operation(started++);
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  return started;
}

export function during(milliseconds: number): () => boolean {
  let running = true;
  setTimeout(() => {
    running = false;
  }, milliseconds);
  return (): boolean => running;
}

/** Sends by the clock and not by the confirms, so that a stall shows as latency and does not lower the load. */
export async function atRate(perSecond: number, total: number, send: (id: number) => Promise<unknown>): Promise<void> {
  const sends: Promise<unknown>[] = [];
  const started = performance.now();
  while (sends.length < total) {
    const owed = Math.min(total, ((performance.now() - started) * perSecond) / 1000);
    while (sends.length < owed) sends.push(send(sends.length));
    await sleep(1);
  }
  await Promise.all(sends);
}
