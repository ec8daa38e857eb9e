export type Verdict = 'ack' | 'requeue' | 'park';

/**
 * What a handler settles its message with under `ackMode: 'manual'`. The first call counts. It may come after the
 * handler has returned; once the connection is lost it does nothing, and the message is delivered again.
 */
export class Acknowledgment {
  private given = false;

  constructor(private readonly settle: (verdict: Verdict) => void) {}

  /** Whether the handler has settled the message. */
  get settled(): boolean {
    return this.given;
  }

  readonly ack = (): void => this.give('ack');

  /** Puts the message back on its queue or, with `requeue` false, parks it. */
  readonly nack = (requeue: boolean = true): void => this.give(requeue ? 'requeue' : 'park');

  /** Parks the message or, with `requeue` true, puts it back on its queue. */
  readonly reject = (requeue: boolean = false): void => this.nack(requeue);

  private give(verdict: Verdict): void {
    if (this.given) return;
    this.given = true;
    this.settle(verdict);
  }
}
