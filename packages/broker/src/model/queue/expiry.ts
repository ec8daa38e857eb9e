import type { Clock } from '#conventions';
import { Timer } from '../deadlines.js';
import type { Entry } from '../entry.js';
import type { BrokerModel } from '../model.js';
import type { Backlog } from './backlog.js';

/** Tells when the messages of one queue expire. As in RabbitMQ, that happens only once a message is at the head. */
export class Expiry {
  private readonly clock: Clock;
  private readonly timer: Timer;
  /** The time up to which the clock has said that everything is due. */
  private reached = 0;

  /** `onDue` is called when a head that was watched has expired, or has gone before its time. */
  constructor(
    { clock, deadlines }: BrokerModel,
    private readonly backlog: Backlog,
    onDue: () => void,
  ) {
    this.clock = clock;
    this.timer = new Timer(deadlines, (reached) => {
      this.reached = reached;
      onDue();
    });
  }

  get headIsDue(): boolean {
    return this.isDue(this.backlog.peek());
  }

  /** The deadline of an entry that arrives now. With a TTL of 0 it is over already. */
  deadlineAfter(ttl: number): number {
    return ttl === Infinity ? 0 : this.clock.now() + (ttl || -1);
  }

  watchHead(): void {
    const deadline = this.backlog.peek()?.deadline;
    if (deadline) this.timer.fireBy(deadline);
  }

  /** The entries that have not expired, each with how many of the backlog's `size` would be left once it is taken. */
  *survivors(size: number): Generator<{ entry: Entry; messageCount: number }, void> {
    let messageCount = size;
    let previous: Entry | undefined;
    for (const entry of this.backlog) {
      if (!this.isDue(entry)) {
        // One step behind, since the expired entries that follow the one taken are not counted.
        if (previous) yield { entry: previous, messageCount };
        previous = entry;
      }
      messageCount--;
    }
    if (previous) yield { entry: previous, messageCount };
  }

  end(): void {
    this.timer.cancel();
  }

  private isDue(entry: Entry | undefined): boolean {
    const deadline = entry?.deadline ?? 0;
    return deadline !== 0 && (deadline <= this.reached || deadline < this.clock.now());
  }
}
