import { onAbort } from '../support/async.js';

/** Whether the application has paused a listener. It outlasts a stop. */
export class PauseSwitch {
  /** Whether messages may have waited for long. */
  wasUsed = false;
  private resumed: AbortController | undefined;

  get isOn(): boolean {
    return this.resumed !== undefined;
  }

  turnOn(): void {
    this.wasUsed = true;
    this.resumed ??= new AbortController();
  }

  turnOff(): void {
    const { resumed } = this;
    this.resumed = undefined;
    resumed?.abort();
  }

  /** Resolves when it is turned off, or when `signal` fires. */
  whileOn(signal: AbortSignal): Promise<void> {
    const { resumed } = this;
    if (!resumed || signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const detachers = [resumed.signal, signal].map((each) =>
        onAbort(each, () => {
          for (const detach of detachers) detach();
          resolve();
        }),
      );
    });
  }
}
