import { closedError } from '../connection/link.js';
import type { ListenerSettings } from '../options/types.js';
import type { ListenerStatus } from './status.js';

export interface RunningListener {
  readonly id: string;
  readonly queues: readonly string[];
  readonly settings: ListenerSettings;
  readonly status: ListenerStatus;
  stop(timeout: number): Promise<void>;
}

/** The listeners of one connection factory that are not stopped. */
export class RunningListeners implements Iterable<RunningListener> {
  private readonly all = new Set<RunningListener>();
  private isClosing = false;

  [Symbol.iterator](): Iterator<RunningListener> {
    return this.all.values();
  }

  add(listener: RunningListener): void {
    if (this.isClosing) throw closedError();
    this.all.add(listener);
  }

  delete(listener: RunningListener): void {
    this.all.delete(listener);
  }

  /** Closing waits only for the listeners that ran when it began. */
  refuseNew(): void {
    this.isClosing = true;
  }
}
