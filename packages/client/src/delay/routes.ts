import type { Publication } from '../connection/wire.js';
import type { Message, MessageHeaders } from '../message.js';
import { andThen, type Eventually } from '../support/async.js';
import type { DelayClock } from './delay-clock.js';
import {
  COPY_WANTED_HEADER,
  type DelayTopology,
  FIXED_HEADER,
  fixedKey,
  LANE_HEADER,
  STEP_HEADERS,
  TARGET_HEADER,
  targetOf,
} from './delay-topology.js';
import { type Envelope, seal } from './envelope.js';
import { type FixedDelays, fixedWaitOf } from './fixed-delays.js';
import type { Ladder } from './ladder.js';
import { heightFor, hopsOf, RESOLUTION, waitOf } from './steps.js';

/**
 * Messages that enter a queue within this time leave it together, a little early. One by one, each would cost the broker
 * several writes to disk at every hop.
 */
const CONVOY = 400;

/** When and through which lane a message is to reach its target. */
export interface Itinerary {
  readonly lane: string;
  readonly due: number;
  /** What its sender asked for. */
  readonly delay?: number;
  readonly refused?: boolean;
}

/** Turns a publication into one that waits in the broker. */
export class Routes {
  constructor(
    private readonly topology: DelayTopology,
    private readonly ladder: Ladder,
    private readonly fixed: FixedDelays,
    private readonly clock: DelayClock,
  ) {}

  /** For a new message, whose `wait` may be one of those that have a queue to themselves. */
  shortest(publication: Publication, itinerary: Itinerary, wait: number): Eventually<Publication> {
    const place = this.fixed.placeOf(wait);
    if (place instanceof Promise) return place.then(() => this.shortest(publication, itinerary, wait));
    const [left, ttl] = [this.timeLeft(itinerary), fixedWaitOf(wait)];
    if (place === false || left < RESOLUTION) return this.byLadder(publication, itinerary);
    const sealed = this.sealed(publication, itinerary, this.topology.fixedEntry, {
      [FIXED_HEADER]: fixedKey(place, ttl),
    });
    // A send that was held up makes up for it. Those before it in the queue are not due much later, so it can.
    sealed.message.properties.expiration = left < ttl ? Math.floor(left - RESOLUTION / 2) : this.inConvoy(ttl);
    return sealed;
  }

  byLadder(publication: Publication, itinerary: Itinerary): Eventually<Publication> {
    const height = heightFor(this.timeLeft(itinerary));
    return andThen(this.ladder.reach(height), () => {
      // Time spent on declaring or reconnecting counts.
      const hops = hopsOf(this.timeLeft(itinerary));
      const route: MessageHeaders = {};
      for (const { step, digit } of hops) route[STEP_HEADERS[step] as string] = String(digit);
      const [first] = hops;
      const sealed = this.sealed(publication, itinerary, this.topology.entryOf(first?.step ?? -1), route);
      if (first) sealed.message.properties.expiration = this.inConvoy(waitOf(first));
      return sealed;
    });
  }

  toParking(message: Message): Eventually<Publication> {
    const { parked } = this.topology;
    return andThen(this.ladder.reach(0), () => ({ exchange: parked, routingKey: parked, message, mandatory: true }));
  }

  private inConvoy(wait: number): number {
    return wait - Math.floor(this.clock.now() % CONVOY);
  }

  private timeLeft({ due }: Itinerary): number {
    return due - this.clock.now();
  }

  private sealed(
    publication: Publication,
    { lane, due, delay, refused }: Itinerary,
    entry: string,
    route: MessageHeaders,
  ): Publication {
    const { exchange, routingKey, message } = publication;
    route[LANE_HEADER] = lane;
    route[TARGET_HEADER] = targetOf(publication);
    // The broker cannot tell whether an exchange has routed what it passed on. It can for a queue.
    if (exchange !== '') route[COPY_WANTED_HEADER] = true;
    const envelope: Envelope = { ladder: this.topology.prefix, exchange, routingKey, due, delay };
    if (refused) envelope.refused = true;
    return { exchange: entry, routingKey, message: seal(message, route, envelope), mandatory: true };
  }
}
