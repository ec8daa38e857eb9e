/** The time for which a listener can hold deliveries: until their channel closes, or the listener has stopped. */
export class Lifetime {
  private readonly ending = new AbortController();
  private readonly ended = new AbortController();
  /** Plain fields, since reading a signal costs too much to do for every message. */
  isEnding = false;
  isOver = false;

  /** Fires when no new work should begin. */
  get endingSignal(): AbortSignal {
    return this.ending.signal;
  }

  /** Fires when running work can no longer be acknowledged. */
  get endedSignal(): AbortSignal {
    return this.ended.signal;
  }

  windDown(): void {
    this.isEnding = true;
    this.ending.abort();
  }

  end(reason: Error): void {
    this.isOver = true;
    this.windDown();
    this.ended.abort(reason);
  }
}
