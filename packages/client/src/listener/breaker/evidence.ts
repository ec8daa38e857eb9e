import { randomUUID } from 'node:crypto';
import type { Delivery } from '../delivery.js';

/** Messages whose retries wait in the broker, and that are recognised when they come back. */
const MOST_AWAY = 10_000;
const UNTRIED = Number.POSITIVE_INFINITY;

/** One time for which the breaker was open. */
export interface Opening {
  /** A message that had failed has since succeeded, so the others' failures say nothing against them either. */
  wasOutage: boolean;
}

/** What is known of a message that has failed, or that has waited while the breaker was open. */
export interface Failing {
  /** The number of its first failed call, or `UNTRIED`. Any later call that succeeds shows that the fault is its own. */
  since: number;
  /** Attempts that it had spent before. */
  readonly attempts: number;
  /** The number of its latest failed call, or 0. */
  lastCall: number;
  /** The clock's time until which it waits for another message, once it has used its attempts. */
  waitsUntil?: number;
  /** Present while its attempts are to be given back. */
  opening: Opening | undefined;
}

/** Tells an outage from bad messages, by whether other messages succeed meanwhile. */
export class Evidence {
  private calls = 0;
  private latestSuccess = 0;
  /** The failures that no success has followed. */
  private readonly unexplained = new Set<Failing>();
  /** First failures of messages that the probes skipped. They may be the rest of a run of bad ones, or a new outage. */
  private readonly expected = new Set<Failing>();
  private readonly away = new Map<string | undefined, Failing>();

  /** How many different messages have failed since the last success. */
  get run(): number {
    return this.unexplained.size;
  }

  /** Calls are numbered as they begin. */
  nextCall(): number {
    return ++this.calls;
  }

  of(delivery: Delivery): Failing | undefined {
    const { messageId, retryCount } = delivery.message.properties;
    const returned = retryCount > 0 ? this.away.get(messageId) : undefined;
    if (returned && this.away.delete(messageId)) delivery.note({ failing: returned });
    return delivery.trouble?.failing;
  }

  isOwnFault({ since }: Failing): boolean {
    return since < this.latestSuccess;
  }

  isExpected(failing: Failing): boolean {
    return this.expected.has(failing);
  }

  succeeded(delivery: Delivery, call: number): void {
    this.latestSuccess = Math.max(this.latestSuccess, call);
    if (delivery.lane) delivery.lane.badSince = undefined;
    const failing = delivery.trouble?.failing;
    if (failing?.opening && failing.lastCall > 0) failing.opening.wasOutage = true;
    if (this.unexplained.size + this.expected.size === 0) return;
    for (const failures of [this.unexplained, this.expected])
      for (const each of failures) if (this.isOwnFault(each)) failures.delete(each);
  }

  /** `opening` is the present one, if the breaker is open. */
  failed(delivery: Delivery, call: number, opening: Opening | undefined): Failing {
    const known = delivery.trouble?.failing;
    const since = delivery.lane?.badSince ?? call;
    const failing = known && !known.opening?.wasOutage ? known : this.enter(delivery, since);
    const wasSkipped = failing.since === UNTRIED;
    if (wasSkipped) failing.since = since;
    failing.lastCall = call;
    // A message that is known to be bad gets no attempts back for a failure of its own.
    failing.opening = opening && (failing.opening || !this.isOwnFault(failing)) ? opening : undefined;
    if (opening || this.isOwnFault(failing)) return failing;
    if (wasSkipped) this.expected.add(failing);
    else {
      this.countExpected();
      this.unexplained.add(failing);
    }
    return failing;
  }

  /** The messages behind it could not be tried while others succeeded, and one bad customer may have many. */
  provedBad({ lane }: Delivery, { since }: Failing): void {
    if (lane) lane.badSince = since;
  }

  /** Any of them may be the bad one, and a later success shows that one is. */
  batchFailed(deliveries: readonly Delivery[], call: number): void {
    for (const delivery of deliveries) {
      const failing = delivery.trouble?.failing ?? this.enter(delivery, call);
      if (failing.since === UNTRIED) failing.since = call;
    }
  }

  open(): Opening {
    const opening = { wasOutage: false };
    this.countExpected();
    for (const failing of this.unexplained) failing.opening = opening;
    this.unexplained.clear();
    return opening;
  }

  skipped(delivery: Delivery, opening: Opening): void {
    if (!delivery.trouble?.failing) this.enter(delivery, UNTRIED).opening = opening;
  }

  /** From now on, every message that has failed, or is among those `held`, is taken to be at fault. */
  giveUp(held: readonly Delivery[]): void {
    this.batchFailed(held, this.nextCall());
    this.latestSuccess = this.nextCall();
  }

  /** For a message whose next attempt comes as a copy through the broker. */
  sentAway({ message: { properties } }: Delivery, failing: Failing): void {
    properties.messageId ??= randomUUID();
    if (this.away.set(properties.messageId, failing).size > MOST_AWAY) this.away.delete(this.away.keys().next().value);
  }

  private countExpected(): void {
    for (const failing of this.expected) this.unexplained.add(failing);
    this.expected.clear();
  }

  private enter(delivery: Delivery, since: number): Failing {
    const failing = { since, attempts: delivery.message.properties.retryCount, lastCall: 0, opening: undefined };
    delivery.note({ failing });
    return failing;
  }
}
