import { type Clock, systemClock } from '../support/time.js';

/** As fine a part of a millisecond as a number can hold beside a date. */
const TIE_BREAK = 2 ** -11;

/** The time that due times are written in. Other processes read them, so it counts from 1970. */
export class DelayClock implements Clock {
  /** Whether it moves by itself. A test's may stand still. */
  readonly isSystem: boolean;
  private readonly source: Clock;
  private lastTime = 0;
  private ties = 0;

  constructor(injected: Clock | undefined) {
    const followed = injected?.movesBroker === false ? undefined : injected;
    this.isSystem = !followed;
    this.source = followed ?? { ...systemClock, now: (): number => Date.now() };
  }

  now(): number {
    return this.source.now();
  }

  schedule(delay: number, task: () => void): () => void {
    return this.source.schedule(delay, task);
  }

  /** A message is due at the next whole number. The fraction keeps the order of those that are sent together. */
  dueAfter(delay: number): number {
    // `Date.now()` rounds down, so a millisecond is left in hand.
    const time = this.isSystem ? this.now() + 1 : Math.ceil(this.now());
    this.ties = time === this.lastTime ? this.ties + 1 : 1;
    this.lastTime = time;
    return time + Math.ceil(delay) - 1 + Math.min(this.ties * TIE_BREAK, 1);
  }
}
