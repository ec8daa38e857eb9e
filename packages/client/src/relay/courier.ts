import type { Publication } from '../connection/wire.js';
import type { DelayClock } from '../delay/delay-clock.js';
import { type DelayTopology, targetOf } from '../delay/delay-topology.js';
import type { Itinerary, Routes } from '../delay/routes.js';
import { BrokerError, hasCode, messageOf } from '../errors.js';
import type { Delivery } from '../listener/delivery.js';
import type { Logger } from '../logger.js';
import type { Parking } from '../parking/parking.js';
import type { Publisher } from '../sending/publisher.js';
import { type Preparation, Send } from '../sending/send.js';
import { describeDestination, UNROUTABLE } from '../sending/send-errors.js';
import { backoffInterval, pause } from '../support/time.js';
import type { DestinationKey } from '../topology/declarable.js';
import type { DelayedMessage } from './delayed-message.js';
import type { FullRoutes } from './full-routes.js';
import { asArrived, parkedCopyOf, undeliveredError } from './undelivered.js';

const BACKOFF = { initialInterval: 100, multiplier: 2, maxInterval: 5000 };
/** Each refusal costs a channel, and permissions seldom change. */
const FORBIDDEN_FOR = 60_000;
const WARN_EVERY = 60_000;

export interface CourierParts {
  readonly topology: DelayTopology;
  readonly routes: Routes;
  readonly fullRoutes: FullRoutes;
  readonly parking: Parking;
  readonly clock: DelayClock;
  readonly logger: Logger;
  readonly user: string | undefined;
  /** Called when one of the queues or exchanges under the prefix turns out to be missing. */
  onDamage(): void;
}

/** What became of a due message. One that is `forbidden` is still to be settled. */
export type Fate = 'settled' | 'forbidden';

/** Takes one lane's messages to their target, to a further wait, or to the parking queue. */
export class Courier {
  /** By target: until when it is not tried. */
  private readonly forbidden = new Map<DestinationKey, number>();
  private lastWarning = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly parts: CourierParts,
    private readonly publisher: Publisher,
    private readonly ack: (delivery: Delivery) => void,
  ) {}

  async deliver(delivery: Delivery, delayed: DelayedMessage): Promise<Fate> {
    const { fullRoutes } = this.parts;
    const target = targetOf(delayed);
    if (performance.now() < (this.forbidden.get(target) ?? 0)) return 'forbidden';
    try {
      const offer = (): Promise<boolean> => this.offer(delivery, delayed);
      if (await (delayed.itinerary.refused ? fullRoutes.tryAgain(delayed, offer) : offer())) this.ack(delivery);
      else {
        if (!delayed.itinerary.refused) {
          fullRoutes.refused(delayed);
          this.warn(
            delivery,
            `A delayed message to ${describeDestination(delayed)} is due, and waits until the broker takes it.`,
          );
        }
        await this.delayAgain(delivery, delayed, { due: fullRoutes.nextTurn(delayed), refused: true });
      }
    } catch (error) {
      if (hasCode(error, UNROUTABLE) || hasCode(error, 'NOT_FOUND')) await this.park(delivery, delayed, error);
      else if (!delivery.lifetime.isOver) {
        if (hasCode(error, 'ACCESS_REFUSED')) this.forbidden.set(target, performance.now() + FORBIDDEN_FOR);
        return 'forbidden';
      }
    }
    return 'settled';
  }

  async delayAgain(delivery: Delivery, delayed: DelayedMessage, changes: Partial<Itinerary> = {}): Promise<void> {
    const itinerary = { ...delayed.itinerary, ...changes };
    const prepare: Preparation = (publication) => this.parts.routes.byLadder(publication, itinerary);
    await this.persist(delivery, 'send it on', () => this.send(delivery, delayed, prepare));
  }

  /** Resolves to false if the target cannot take the message now. */
  private async offer(delivery: Delivery, delayed: DelayedMessage): Promise<boolean> {
    try {
      await this.send(delivery, delayed);
      return true;
    } catch (error) {
      const isFinal = error instanceof BrokerError || hasCode(error, UNROUTABLE) || hasCode(error, 'INVALID_MESSAGE');
      if (isFinal || delivery.lifetime.isOver) throw error;
      return false;
    }
  }

  private async park(delivery: Delivery, delayed: DelayedMessage, refusal: unknown): Promise<void> {
    const { topology, parking, routes, user } = this.parts;
    const { parked } = topology;
    const [message, error] = [asArrived(delayed), undeliveredError(delayed, refusal)];
    const copy = { exchange: parked, routingKey: parked, message: parkedCopyOf(message, error, user), mandatory: true };
    try {
      await this.send(delivery, copy, () => routes.toParking(copy.message));
    } catch (failure) {
      // A parking queue that is full or away must not hold up the lane.
      this.report(delivery, 'park it', failure);
      this.parts.fullRoutes.refused(copy);
      return this.delayAgain(delivery, delayed, { due: this.parts.fullRoutes.nextTurn(copy) });
    }
    this.ack(delivery);
    parking.announceUndelivered({ queue: parked, message, error });
  }

  private async persist(delivery: Delivery, doing: string, move: () => Promise<void>): Promise<void> {
    for (let failures = 1; !delivery.lifetime.isOver; failures++) {
      try {
        await move();
        return this.ack(delivery);
      } catch (error) {
        if (hasCode(error, 'INVALID_MESSAGE')) return delivery.deadLetter();
        this.report(delivery, doing, error);
        if (!(await pause(backoffInterval(BACKOFF, failures), delivery.lifetime.endingSignal))) return;
      }
    }
  }

  private report(delivery: Delivery, doing: string, error: unknown): void {
    if (hasCode(error, UNROUTABLE) || hasCode(error, 'NOT_FOUND')) this.parts.onDamage();
    else this.warn(delivery, `A delayed message waits in "${delivery.queue}". Could not ${doing}: ${messageOf(error)}`);
  }

  private warn({ queue, lifetime }: Delivery, text: string): void {
    if (lifetime.isOver || performance.now() - this.lastWarning < WARN_EVERY) return;
    this.lastWarning = performance.now();
    this.parts.logger.warn({ queue }, text);
  }

  /** Once the broker has taken the message back, a send that still waits would only repeat it. */
  private send({ lifetime }: Delivery, publication: Publication, prepare?: Preparation): Promise<void> {
    const send = new Send(publication, false, prepare);
    send.abortOn(lifetime.endedSignal);
    return this.publisher.enqueue(send);
  }
}
