import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Broker, type Clock } from 'springhare/broker';

/** Stands still while the messages are published, so that they all fall due in the same millisecond. */
class HeldClock implements Clock {
  private readonly heldAt = Date.now();
  private offset: number | undefined = undefined;
  private readonly held = new Set<() => void>();

  now(): number {
    return this.offset === undefined ? this.heldAt : Date.now() + this.offset;
  }

  schedule(delay: number, task: () => void): () => void {
    if (this.offset === undefined) {
      this.held.add(task);
      return () => this.held.delete(task);
    }
    const timer = setTimeout(task, delay);
    return () => clearTimeout(timer);
  }

  runFrom(milliseconds: number): void {
    this.offset = this.heldAt + milliseconds - Date.now();
    for (const task of this.held) setImmediate(task);
  }
}

const clock = new HeldClock();
const loopDelay = monitorEventLoopDelay({ resolution: 1 });
let broker: Broker;

export async function start(dataDir: string | undefined): Promise<{ url: string; managementUrl: string }> {
  broker = await Broker.start({ port: 0, managementPort: 0, dataDir, clock });
  return { url: broker.url, managementUrl: broker.managementUrl as string };
}

export async function watchStalls(): Promise<void> {
  loopDelay.enable();
  // The monitor sees no stall before its second sample.
  await new Promise((resolve) => setTimeout(resolve, 20));
}

export function skip(milliseconds: number): void {
  clock.runFrom(milliseconds);
}

export function longestStall(): number {
  return loopDelay.max / 1e6;
}

export function stop(): Promise<void> {
  return broker.close();
}
