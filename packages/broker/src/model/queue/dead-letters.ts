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
    const admits = (entry: Entry, ahead: number): boolean =>
      pacer.admits(this) && diskThrottle.admits(entry, this.resume, ahead);
    for (let left = BATCH; left > 0; ) {
      const letters = this.takeGroup(Math.min(left, this.room), admits);
      if (letters.length === 0) return;
      this.publisher.publish(letters, this.conclude);
      left -= letters.length;
    }
    this.resume();
  }

  /** Gives each a last try, before the queue is deleted. */
  finish(): void {
    const { queue, publisher } = this;
    let untaken = 0;
    const drop = ({ state, entry }: DeadLetter): void => {
      if (state !== 'taken') untaken++;
      queue.storage.remove(entry);
    };
    this.retryTimer?.cancel();
    publisher.publish(this.unsettled.splice(0), drop);
    while (this.waiting.length > 0) publisher.publish(this.takeGroup(BATCH), drop);
    if (untaken > 0)
      queue.vhost.model.logger.warn(`Dead letters that no queue takes are deleted with ${queue}: ${untaken}.`);
  }

  /** `ahead` is the weight of the group so far. */
  private takeGroup(most: number, admits?: (entry: Entry, ahead: number) => boolean): DeadLetter[] {
    const { waiting, reasons } = this;
    const letters: DeadLetter[] = [];
    for (let ahead = 0; letters.length < most && ahead < HEAVIEST_GROUP; ) {
      const entry = waiting.peek();
      if (!entry || admits?.(entry, ahead) === false) break;
      waiting.shift();
      this.waitingBytes -= entry.bodySize;
      ahead += unwrittenWeight(entry.bodySize);
      letters.push(new DeadLetter(entry, reasons.shift() as DeathReason));
    }
    return letters;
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
