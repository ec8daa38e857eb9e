import type { Entry } from '../entry.js';
import type { Exchange } from '../exchange.js';
import type { Message } from '../message.js';
import type { Destination } from '../routing.js';
import { type DeathReason, DeathRecorder, deathsOf, NO_DEATHS, type PastDeath } from './death.js';
import type { Queue } from './queue.js';

const NOWHERE: readonly Destination[] = [];

/** One attempt to publish a dead message. */
export class DeadLetter {
  /** `taken`: it has found a home, or needs none. */
  state: 'under way' | 'taken' | 'not taken' = 'under way';
  /** As it was stored, and then with its death recorded. */
  message: Message | undefined = undefined;
  past: readonly PastDeath[] = NO_DEATHS;
  destinations: readonly Destination[] = NOWHERE;

  constructor(
    readonly entry: Entry,
    readonly reason: DeathReason,
    /** Who has it already, while others refuse it. */
    public takenBy: readonly Destination[] = NOWHERE,
  ) {}

  /** For the next attempt. It keeps no message in memory. */
  renewed(): DeadLetter {
    return new DeadLetter(this.entry, this.reason, this.takenBy);
  }
}

function without(destinations: readonly Destination[], excluded: readonly Destination[]): Destination[] {
  return destinations.filter((destination) => !excluded.includes(destination));
}

/** Takes one queue's dead letters through its dead-letter exchange. */
export class DeadLetterPublisher {
  private readonly recorder: DeathRecorder;
  private warnedOfCycle = false;

  constructor(private readonly queue: Queue) {
    this.recorder = new DeathRecorder(queue.name);
  }

  /**
   * The steps that change no queue are each done for all letters before the next, which keeps their code in the
   * processor's cache. `conclude` follows each delivery at once, so that no group counts twice against a limit.
   */
  publish(letters: readonly DeadLetter[], conclude: (letter: DeadLetter) => void): void {
    const { vhost, settings } = this.queue;
    const name = settings.deadLetterExchange;
    const exchange = name === undefined ? undefined : vhost.exchanges.get(name);
    if (exchange) {
      for (const step of [this.read, this.record, this.route]) {
        for (const letter of letters) this.attempt(step, letter, exchange);
      }
    }
    for (const letter of letters) {
      if (exchange) this.attempt(this.deliver, letter, exchange);
      else letter.state = name === undefined ? 'taken' : 'not taken';
      conclude(letter);
    }
  }

  private attempt(
    step: (letter: DeadLetter, exchange: Exchange) => void,
    letter: DeadLetter,
    exchange: Exchange,
  ): void {
    try {
      if (letter.state === 'under way') step.call(this, letter, exchange);
    } catch (error) {
      letter.state = 'not taken';
      this.queue.vhost.model.report(error);
    }
  }

  private read(letter: DeadLetter): void {
    letter.message = this.queue.storage.get(letter.entry);
    letter.past = deathsOf(letter.message);
  }

  private record(letter: DeadLetter, exchange: Exchange): void {
    const { vhost, settings } = this.queue;
    letter.message = this.recorder.record(letter.message as Message, letter.past, {
      reason: letter.reason,
      time: vhost.model.turn.now(),
      exchange: exchange.name,
      routingKey: settings.deadLetterRoutingKey,
    });
  }

  private route(letter: DeadLetter, exchange: Exchange): void {
    const { message, past, reason, takenBy } = letter;
    const found = this.queue.vhost.routing.route(exchange, message as Message, 'dead-letter');
    letter.destinations = found;
    for (const destination of found) {
      if (destination.kind !== 'queue' || !this.recorder.wouldCycle(past, reason, destination.name)) continue;
      letter.destinations = without(letter.destinations, [destination]);
      this.warnOfCycle();
    }
    if (takenBy.length === 0 || letter.destinations.length === 0) return;
    letter.destinations = without(letter.destinations, takenBy);
    if (letter.destinations.length === 0) letter.state = 'taken';
  }

  private deliver(letter: DeadLetter, exchange: Exchange): void {
    const { message, destinations, takenBy } = letter;
    const refusers: Destination[] = [];
    const result = this.queue.vhost.deliver(exchange, message as Message, destinations, 'dead-letter', refusers);
    if (result === 'rejected') letter.takenBy = [...takenBy, ...without(destinations, refusers)];
    letter.state = result === 'routed' || result === 'delayed' ? 'taken' : 'not taken';
  }

  private warnOfCycle(): void {
    if (this.warnedOfCycle) return;
    this.warnedOfCycle = true;
    const { logger } = this.queue.vhost.model;
    logger.warn(`Dead letters from ${this.queue} are not routed on: they would go round a cycle of queues.`);
  }
}
