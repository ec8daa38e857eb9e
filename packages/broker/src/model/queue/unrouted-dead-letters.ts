import { Timer } from '../deadlines.js';
import type { DeadLetter } from './dead-letters.js';
import type { Queue } from './queue.js';

/** As in RabbitMQ. */
const RETRY_AFTER = 180_000;

/** The dead letters of an at-least-once queue that no queue has taken yet. They stay stored, and are tried again. */
export class UnroutedDeadLetters {
  bytes = 0;
  private readonly letters: DeadLetter[] = [];
  private timer: Timer | undefined = undefined;

  constructor(private readonly queue: Queue) {}

  get count(): number {
    return this.letters.length;
  }

  add(letter: DeadLetter): void {
    const { deadlines, deadLetters, clock, logger } = this.queue.vhost.model;
    if (!this.timer) logger.warn(`No queue takes the dead letters of ${this.queue}. They are kept and tried again.`);
    this.letters.push(letter);
    this.bytes += letter.entry.bodySize;
    this.timer ??= new Timer(deadlines, () => {
      for (const waiting of this.takeAll()) deadLetters.add(waiting);
    });
    this.timer.fireBy(clock.now() + RETRY_AFTER);
  }

  /** Drops them all, and returns how many there were. */
  clear(): number {
    const letters = this.takeAll();
    for (const { entry } of letters) this.queue.storage.remove(entry);
    return letters.length;
  }

  private takeAll(): DeadLetter[] {
    this.timer?.cancel();
    this.bytes = 0;
    return this.letters.splice(0);
  }
}
