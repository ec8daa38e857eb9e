import { Timer } from '../deadlines.js';
import type { Entry } from '../entry.js';
import type { Shelf } from '../shelf.js';
import type { DeadLetter } from './dead-letters.js';
import type { DeathReason } from './death.js';
import type { Queue } from './queue.js';

/** As in RabbitMQ. */
const RETRY_AFTER = 180_000;

/** The dead letters of an at-least-once queue that no queue has taken yet. They stay stored, and are tried again. */
export class Stranded {
  bytes = 0;
  private letters: { entry: Entry; reason: DeathReason }[] = [];
  private timer: Timer | undefined = undefined;

  constructor(
    private readonly queue: Queue,
    private readonly shelf: Shelf,
  ) {}

  get count(): number {
    return this.letters.length;
  }

  add({ entry, reason }: DeadLetter): void {
    const { deadlines, clock, logger } = this.queue.vhost.model;
    if (!this.timer) logger.warn(`No queue takes the dead letters of ${this.queue}. They are kept and tried again.`);
    this.letters.push({ entry, reason });
    this.bytes += entry.bodySize;
    this.timer ??= new Timer(deadlines, () => this.retry());
    this.timer.fireBy(clock.now() + RETRY_AFTER);
  }

  /** Drops them all, and returns how many there were. */
  clear(): number {
    const letters = this.takeAll();
    for (const { entry } of letters) this.shelf.remove(entry);
    return letters.length;
  }

  private retry(): void {
    const { queue } = this;
    const { deadLetters } = queue.vhost.model;
    for (const { entry, reason } of this.takeAll()) {
      deadLetters.add({ queue, entry, reason, message: this.shelf.get(entry) });
      // One at a time, since they may be far more than fits in memory.
      deadLetters.run();
    }
  }

  private takeAll(): typeof this.letters {
    this.timer?.cancel();
    this.bytes = 0;
    return this.letters.splice(0);
  }
}
