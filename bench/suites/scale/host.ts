import { Broker, type Clock } from 'springhare/broker';

let broker: Broker;

function clockAheadBy(milliseconds: number): Clock {
  const now = (): number => Date.now() + milliseconds;
  return {
    now,
    schedule(delay: number, callback: () => void): () => void {
      const timer = setTimeout(callback, delay);
      return () => clearTimeout(timer);
    },
  };
}

export async function start(dataDir: string, skipAhead = 0): Promise<{ url: string; milliseconds: number }> {
  const started = performance.now();
  broker = await Broker.start({ port: 0, dataDir, clock: skipAhead > 0 ? clockAheadBy(skipAhead) : undefined });
  return { url: broker.url, milliseconds: performance.now() - started };
}

export function heapMegabytes(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 1e6;
}

export function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

export function stop(): Promise<void> {
  return broker.close();
}
