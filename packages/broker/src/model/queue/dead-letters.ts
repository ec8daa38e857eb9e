import { Deque } from '../collections/deque.js';
import { Timer } from '../deadlines.js';
import type { Entry } from '../entry.js';
import { BATCH } from '../pacer.js';
import { unwrittenWeight } from '../store.js';
import type { Task } from '../turn.js';
import { DeadLetter, DeadLetterPublisher } from './dead-letter-publisher.js';
import type { DeathReason } from './death.js';
import type { Queue } from './queue.js';

// As in RabbitMQ: an at-least-once queue has this many dead letters under way at most, and tries them this often.
const MOST_UNSETTLED = 32;
const RETRY_AFTER = 180_000;
/** The messages of a group are read from the disk together. */
const HEAVIEST_GROUP = 256 * 1024;

/** Sends one queue's dead letters on, in the order of their deaths, once the queue is done with them. */
export class DeadLetters implements Task {
  deferred = false;
  /** Two lines in step, since an object for each would be slow to make when a whole backlog is rejected. */
  private readonly waiting = new Deque<Entry>();
  private readonly reasons = new Deque<DeathReason>();
  private waitingBytes = 0;
  /** Those of an at-least-once queue that some queue refused, or none took. They stay stored, and are tried again. */
  private readonly unsettled: DeadLetter[] = [];
  private readonly publisher: DeadLetterPublisher;
  private retryTimer: Timer | undefined = undefined;

  constructor(private readonly queue: Queue) {
    this.publisher = new DeadLetterPublisher(queue);
  }

  /** How many cannot leave. They count toward the queue's limits. */
  get stuckCount(): number {
    return this.unsettled.length + (this.heldUp ? this.waiting.length : 0);
  }

  get stuckBytes(): number {
    return this.unsettled.reduce((sum, { entry }) => sum + entry.bodySize, this.heldUp ? this.waitingBytes : 0);
  }

  /** Whether a whole batch waits. */
  get behind(): boolean {
    return this.waiting.length >= BATCH;
  }

  private get heldUp(): boolean {
    return this.room <= 0;
  }

  /** How many more may be under way. */
  private get room(): number {
    return this.queue.settings.atLeastOnce ? MOST_UNSETTLED - this.unsettled.length : BATCH;
  }

  add(entry: Entry, reason: DeathReason): void {
    this.waiting.push(entry);
    this.reasons.push(reason);
    this.waitingBytes += entry.bodySize;
    if (!this.deferred) this.resume();
  }

  readonly resume = (): void => this.queue.vhost.model.turn.defer(this);

  run(): void {
    const { pacer, diskThrottle } = this.queue.vhost.model;
    for (let left = BATCH; left > 0; ) {
      const moved = this.moveNext(
        (entry, ahead) => pacer.admits(this) && diskThrottle.admits(entry, this.resume, ahead),
      );
      if (moved === 0) return;
      left -= moved;
    }
    this.resume();
  }

  /** Publishes all that can leave now, since `destroy` drops the rest. */
  finish(): void {
    while (this.moveNext(() => true) > 0);
  }

  destroy(): void {
    this.retryTimer?.cancel();
    const { storage } = this.queue;
    for (const { entry } of this.unsettled.splice(0)) storage.remove(entry);
    while (this.reasons.shift()) storage.remove(this.waiting.shift() as Entry);
  }

  /** Moves a group of those that wait, and returns its size. `ahead` is the weight of the group so far. */
  private moveNext(admits: (entry: Entry, ahead: number) => boolean): number {
    const { waiting, reasons, room } = this;
    const letters: DeadLetter[] = [];
    for (let ahead = 0; letters.length < room && ahead < HEAVIEST_GROUP; ) {
      const entry = waiting.peek();
      if (!entry || !admits(entry, ahead)) break;
      waiting.shift();
      this.waitingBytes -= entry.bodySize;
      ahead += unwrittenWeight(entry.bodySize);
      letters.push(new DeadLetter(entry, reasons.shift() as DeathReason));
    }
    if (letters.length > 0) this.publisher.publish(letters, this.conclude);
    return letters.length;
  }

  private readonly conclude = (letter: DeadLetter): void => {
    const { storage, settings } = this.queue;
    if (letter.state === 'taken' || !settings.atLeastOnce) storage.remove(letter.entry);
    else this.keep(letter.renewed());
  };

  private keep(letter: DeadLetter): void {
    const { deadlines, clock, logger } = this.queue.vhost.model;
    if (!this.retryTimer) {
      logger.warn(`No queue takes the dead letters of ${this.queue}. They are kept and tried again.`);
    }
    this.unsettled.push(letter);
    this.retryTimer ??= new Timer(deadlines, () => this.retry());
    this.retryTimer.fireBy(clock.now() + RETRY_AFTER);
  }

  private retry(): void {
    for (const letter of this.unsettled.splice(0)) this.publisher.publish([letter], this.conclude);
    this.resume();
    this.queue.roomLine?.wake();
  }
}
