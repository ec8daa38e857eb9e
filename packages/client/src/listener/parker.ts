import type { Link } from '../connection/link.js';
import { messageOf } from '../errors.js';
import type { MessageFailureEvent } from '../events.js';
import { snapshotOf } from '../parking/copy-record.js';
import type { Parking } from '../parking/parking.js';
import type { MessageRecoverer } from '../strategies.js';
import { backoffInterval, type Clock, pause } from '../support/time.js';
import type { WorkTracker } from '../support/work-tracker.js';
import type { Delivery } from './delivery.js';
import type { FailureLog } from './failure-log.js';
import type { Lifetime } from './lifetime.js';

const BACKOFF = { initialInterval: 500, multiplier: 2, maxInterval: 30_000 };

export interface ParkerParts {
  readonly parking: Parking;
  readonly recoverer: MessageRecoverer | undefined;
  readonly log: FailureLog;
  readonly work: WorkTracker;
  readonly clock: Clock;
  readonly publisherLink: Link;
  /** Of the listener, and not of one of its channels. */
  readonly lifetime: Lifetime;
  /** Called when parking starts to fail. */
  onFailure(): void;
}

/**
 * Sees one listener's failed messages to the recoverer or to a queue, for as long as that takes. Under an alarm it
 * goes on when a delivery is lost, since the queue may drop the message at its delivery limit before the alarm ends.
 */
export class Parker {
  /** Messages that are on their way, or that wait for the next try. */
  private readonly pending = new Set<Delivery>();
  private readonly failures = new Map<Delivery, string>();

  constructor(private readonly parts: ParkerParts) {}

  /** Why a message cannot be parked at present. */
  get failure(): string | undefined {
    const { blocked } = this.parts.publisherLink;
    if (this.pending.size > 0 && blocked !== undefined) return `The broker has blocked publishers (${blocked}).`;
    return this.failures.values().next().value;
  }

  async park(delivery: Delivery, error: unknown): Promise<void> {
    const { parking, recoverer, log } = this.parts;
    const failure = log.eventFor(delivery, error);
    const verdict = { error, hasFailed: false };
    delivery.note({ verdict });
    const move = (): Promise<void> =>
      parking.park(delivery, failure).catch((refusal: unknown) => {
        verdict.hasFailed = true;
        throw refusal;
      });
    const park = (): Promise<boolean> => this.persist(delivery, 'park', move);
    await this.hold(
      delivery,
      recoverer ? async () => (await this.recover(delivery, failure, recoverer)) || park() : park,
    );
  }

  /** The same for a message that must not go back to its queue but as a copy. `renew` sends that and acknowledges. */
  renew(delivery: Delivery, renew: () => Promise<void>): Promise<void> {
    return this.hold(delivery, () => this.persist(delivery, 'renew', renew));
  }

  /** The same for a retry through the broker. Resolves to the refusal, if there is one that `isLasting`. */
  async retry(
    delivery: Delivery,
    send: () => Promise<void>,
    isLasting: (failure: unknown) => boolean,
  ): Promise<unknown> {
    let refusal: unknown;
    const move = (): Promise<void> =>
      send().catch((failure: unknown) => {
        if (!isLasting(failure)) throw failure;
        refusal = failure;
      });
    await this.hold(delivery, async () => (await this.persist(delivery, 'retry', move)) && refusal === undefined);
    return refusal;
  }

  /** Parking takes a moment as a rule. Where it does not, its messages must not use up the prefetch. */
  readonly setPendingAside = (): void => {
    for (const delivery of this.pending) delivery.setAside();
  };

  private async hold(delivery: Delivery, move: () => Promise<boolean>): Promise<void> {
    if (delivery.lifetime.isOver) return;
    this.pending.add(delivery);
    const parking = move();
    delivery.note({ parking });
    if (this.failure !== undefined) delivery.setAside();
    await parking;
    this.pending.delete(delivery);
  }

  private async persist(delivery: Delivery, verb: string, move: () => Promise<void>): Promise<boolean> {
    const { log, work, clock } = this.parts;
    try {
      for (let failures = 1; ; failures++) {
        try {
          await move();
          return true;
        } catch (refusal) {
          if (failures === 1)
            log.log('error', delivery, `could not ${verb} a message, so it stays on "${delivery.queue}"`, refusal);
          this.failures.set(delivery, messageOf(refusal));
          delivery.setAside();
          this.parts.onFailure();
          const waited = pause(backoffInterval(BACKOFF, failures), this.signalToGiveUp(delivery), clock);
          if (!(await work.waitFor('settling', waited))) return false;
        }
      }
    } finally {
      this.failures.delete(delivery);
    }
  }

  /** A lost message comes again, and can then be renewed. Under an alarm it cannot, so this copy may be the last. */
  private signalToGiveUp(delivery: Delivery): AbortSignal {
    const { lifetime, publisherLink } = this.parts;
    if (!delivery.canHandBack) return lifetime.endedSignal;
    return (publisherLink.blocked === undefined ? delivery.lifetime : lifetime).endingSignal;
  }

  private async recover(
    delivery: Delivery,
    failure: MessageFailureEvent,
    recoverer: MessageRecoverer,
  ): Promise<boolean> {
    try {
      await recoverer.recover(snapshotOf(failure.message), failure.error);
    } catch (error) {
      this.parts.log.log('warn', delivery, 'parks a message, since its recoverer failed', error);
      return false;
    }
    delivery.ack();
    this.parts.parking.announce(failure, 'with the recoverer');
    return true;
  }
}
