import { AsyncResource } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Activity, type Backoff, backoffInterval, type Clock } from '#client';

const AFTER_FAILURES: Backoff = { initialInterval: 50, multiplier: 2, maxInterval: 1000 };

/** What all background work on the database shares. */
export interface PollerParts {
  readonly clock: Clock;
  readonly looking: Activity;
  onFailure(error: unknown): void;
}

/** Real milliseconds: the longest until the next look, and the shortest. */
export interface Rest {
  readonly most: number;
  readonly least?: number;
}

/**
 * Looks into the database when it is woken, at a time that it expects work, and otherwise after a rest. The last is for
 * what other instances have written: a pooler would not pass on a notification.
 */
export class Poller {
  /** A look must not run in the transaction or the trace of whoever has asked for it. */
  private readonly begin: () => Promise<void> = AsyncResource.bind(() => this.parts.looking.track(this.run()));
  private isOn = false;
  private isWanted = false;
  private running: Promise<void> | undefined;
  private failures = 0;
  private timer: NodeJS.Timeout | undefined;
  private expected: { readonly time: number; readonly cancel: () => void } | undefined;

  constructor(
    private readonly parts: PollerParts,
    private readonly look: () => Promise<Rest>,
  ) {}

  readonly wake = (): void => {
    this.isWanted = true;
    if (this.isOn) this.running ??= this.begin();
  };

  /** Resolves after a look that began after this call. */
  async lookNow(): Promise<void> {
    this.wake();
    await this.running;
  }

  start(): Promise<void> {
    this.isOn = true;
    return this.lookNow();
  }

  async stop(): Promise<void> {
    this.isOn = false;
    clearTimeout(this.timer);
    this.expected?.cancel();
    await this.running;
  }

  /** Has it look at this time of the clock, unless it will before. */
  expect(time: number): void {
    if (!this.isOn || !(time < (this.expected?.time ?? Number.POSITIVE_INFINITY))) return;
    const { clock } = this.parts;
    this.expected?.cancel();
    const cancel = clock.schedule(Math.max(0, Math.ceil(time - clock.now())), () => {
      this.expected = undefined;
      this.wake();
    });
    this.expected = { time, cancel };
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    let rest: Rest;
    do {
      this.isWanted = false;
      rest = await this.tryLook();
      if (rest.least) await sleep(rest.least);
    } while (this.isWanted && this.isOn && this.failures === 0);
    this.running = undefined;
    if (this.isOn) this.timer = setTimeout(this.wake, rest.most).unref();
  }

  private async tryLook(): Promise<Rest> {
    try {
      const rest = await this.look();
      this.failures = 0;
      return rest;
    } catch (error) {
      if (this.isOn) this.parts.onFailure(error);
      return { most: backoffInterval(AFTER_FAILURES, ++this.failures) };
    }
  }
}
