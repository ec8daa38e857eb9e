import { Deque } from '../collections/deque.js';
import { Timer } from '../deadlines.js';
import type { Entry } from '../entry.js';
import { BATCH } from '../pacer.js';
import type { Destination } from '../routing.js';
import type { Task } from '../turn.js';
import { type DeathReason, DeathRecorder, deathsOf, type PastDeath } from './death.js';
import type { Queue } from './queue.js';

// As in RabbitMQ: an at-least-once queue has this many dead letters under way at most, and tries them this often.
const MOST_UNSETTLED = 32;
const RETRY_AFTER = 180_000;

interface DeadLetter {
  readonly entry: Entry;
  readonly reason: DeathReason;
  /** Who has it already, while others refuse it. */
  takenBy: readonly Destination[] | undefined;
}

function without(destinations: readonly Destination[], excluded: readonly Destination[]): Destination[] {
  return destinations.filter((destination) => !excluded.includes(destination));
}

/** Publishes one queue's dead letters, in the order of their deaths, once the queue is done with them. */
export class DeadLetters implements Task {
  deferred = false;
  /** Two lines in step, since an object for each would be slow to make when a whole backlog is rejected. */
  private readonly waiting = new Deque<Entry>();
  private readonly reasons = new Deque<DeathReason>();
  private waitingBytes = 0;
  /** Those of an at-least-once queue that some queue refused, or none took. They stay stored, and are tried again. */
  private readonly unsettled: DeadLetter[] = [];
  private readonly recorder: DeathRecorder;
  private retryTimer: Timer | undefined = undefined;
  private warnedOfCycle = false;

  constructor(private readonly queue: Queue) {
    this.recorder = new DeathRecorder(queue.name);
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
    return this.unsettled.length >= MOST_UNSETTLED && this.queue.settings.atLeastOnce;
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
    for (let left = BATCH; left > 0; left--) {
      const entry = this.waiting.peek();
      if (!entry || this.heldUp || !pacer.admits(this) || !diskThrottle.admits(entry, this.resume)) return;
      this.moveNext();
    }
    this.resume();
  }

  /** Publishes all that can leave now, since they can be read only while their queue exists. */
  finish(): void {
    while (this.waiting.length > 0 && !this.heldUp) this.moveNext();
  }

  destroy(): void {
    this.retryTimer?.cancel();
    const { storage } = this.queue;
    for (const { entry } of this.unsettled.splice(0)) storage.remove(entry);
    while (this.reasons.shift()) storage.remove(this.waiting.shift() as Entry);
  }

  private moveNext(): void {
    const entry = this.waiting.shift() as Entry;
    this.waitingBytes -= entry.bodySize;
    this.move({ entry, reason: this.reasons.shift() as DeathReason, takenBy: undefined });
  }

  private move(letter: DeadLetter): void {
    const { queue } = this;
    let taken = false;
    try {
      taken = this.publish(letter);
    } catch (error) {
      queue.vhost.model.report(error);
    }
    if (taken || !queue.settings.atLeastOnce) queue.storage.remove(letter.entry);
    else this.keep(letter);
  }

  /** Returns whether the message has found a home, or needs none. */
  private publish(letter: DeadLetter): boolean {
    const { vhost, settings, storage } = this.queue;
    const { entry, reason, takenBy } = letter;
    if (settings.deadLetterExchange === undefined) return true;
    const exchange = vhost.exchanges.get(settings.deadLetterExchange);
    if (!exchange) return false;
    const message = storage.get(entry);
    const past = deathsOf(message);
    const dead = this.recorder.record(message, past, {
      reason,
      time: vhost.model.turn.now(),
      exchange: exchange.name,
      routingKey: settings.deadLetterRoutingKey,
    });
    let destinations = this.withoutCycles(vhost.routing.route(exchange, dead, 'dead-letter'), past, reason);
    if (takenBy && destinations.length > 0) {
      destinations = without(destinations, takenBy);
      if (destinations.length === 0) return true;
    }
    const refusers: Destination[] = [];
    const result = vhost.deliver(exchange, dead, destinations, 'dead-letter', refusers);
    if (result === 'rejected') letter.takenBy = [...(takenBy ?? []), ...without(destinations, refusers)];
    return result === 'routed' || result === 'delayed';
  }

  private withoutCycles(destinations: Destination[], past: readonly PastDeath[], reason: DeathReason): Destination[] {
    let left = destinations;
    for (const destination of destinations) {
      if (destination.kind !== 'queue' || !this.recorder.wouldCycle(past, reason, destination.name)) continue;
      left = without(left, [destination]);
      this.warnOfCycle();
    }
    return left;
  }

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
    for (const letter of this.unsettled.splice(0)) this.move(letter);
    this.resume();
    this.queue.roomLine?.wake();
  }

  private warnOfCycle(): void {
    if (this.warnedOfCycle) return;
    this.warnedOfCycle = true;
    const { logger } = this.queue.vhost.model;
    logger.warn(`Dead letters from ${this.queue} are not routed on: they would go round a cycle of queues.`);
  }
}
