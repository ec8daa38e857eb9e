import { constants } from 'node:os';
import type { Module, ModuleHost } from './module.js';

const SIGNALS = ['SIGTERM', 'SIGINT'] as const;
/** One Ctrl-C arrives twice under npm and tsx: from the terminal, and forwarded. */
const ECHO_MS = 1000;
/** Time for the process to end by itself, with its output written. */
const GRACE_MS = 200;

type Stop = (signal: NodeJS.Signals) => Promise<void>;

const stops = new Set<Stop>();
let signalledAt: number | undefined;

/** Closes the application on SIGTERM and SIGINT, and then ends the process. */
export class SignalsModule implements Module {
  readonly name = 'the signal handlers';
  private release: (() => void) | undefined;

  start(host: ModuleHost): void {
    this.release = stopOnSignals((signal) => {
      host.logger.info({ signal }, `Closing on ${signal}`);
      return host.close();
    });
  }

  close(): void {
    this.release?.();
  }
}

/** Calls `stop` on SIGTERM and SIGINT, until the returned function is called. */
function stopOnSignals(stop: Stop): () => void {
  // First in line, to see the program's `once` listeners before they are removed.
  if (stops.size === 0) for (const signal of SIGNALS) process.prependListener(signal, onSignal);
  stops.add(stop);
  return (): void => {
    stops.delete(stop);
    if (stops.size === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}

async function onSignal(signal: NodeJS.Signals): Promise<void> {
  const isOursAlone = process.listenerCount(signal) === 1;
  if (signalledAt !== undefined) {
    if (isOursAlone && performance.now() - signalledAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
    return;
  }
  signalledAt = performance.now();
  await Promise.allSettled([...stops].map((stop) => stop(signal)));
  signalledAt = undefined;
  // Listening took away the signal's own effect, and a server or a timer may still keep the process alive.
  if (isOursAlone) setTimeout(() => process.exit(), GRACE_MS).unref();
}
