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
 * Sees one listener's failed messages to the recoverer or to a queue, for as long as that takes. It goes on when a
 * delivery is lost: the queue may drop the message at its delivery limit before an alarm has ended.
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
    if (delivery.lifetime.isOver) return;
    this.pending.add(delivery);
    const parking = this.persist(delivery, this.parts.log.eventFor(delivery, error));
    delivery.note({ parking });
    if (this.failure !== undefined) delivery.setAside();
    await parking;
    this.pending.delete(delivery);
  }

  /** Parking takes a moment as a rule. Where it does not, its messages must not use up the prefetch. */
  readonly setPendingAside = (): void => {
    for (const delivery of this.pending) delivery.setAside();
  };

  private async persist(delivery: Delivery, failure: MessageFailureEvent): Promise<boolean> {
    const { parking, log, work, clock, lifetime } = this.parts;
    if (this.parts.recoverer && (await this.recover(delivery, failure, this.parts.recoverer))) return true;
    const giveUp = delivery.canHandBack ? lifetime.endingSignal : lifetime.endedSignal;
    try {
      for (let failures = 1; ; failures++) {
        try {
          await parking.park(delivery, failure);
          return true;
        } catch (refusal) {
          if (failures === 1)
            log.log('error', delivery, `could not park a message, so it stays on "${delivery.queue}"`, refusal);
          this.failures.set(delivery, messageOf(refusal));
          delivery.setAside();
          this.parts.onFailure();
          const waited = pause(backoffInterval(BACKOFF, failures), giveUp, clock);
          if (!(await work.waitFor('settling', waited))) return false;
        }
      }
    } finally {
      this.failures.delete(delivery);
    }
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
