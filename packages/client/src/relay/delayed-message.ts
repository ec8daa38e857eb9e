import type { Publication } from '../connection/wire.js';
import { LANE_HEADER, SHARED_LANE } from '../delay/delay-topology.js';
import { DEATHS, type Envelope, envelopeOf, unseal } from '../delay/envelope.js';
import type { Itinerary } from '../delay/routes.js';
import { DELAY_HEADER, DELIVERY_COUNT_HEADER, Message } from '../message.js';
import { tables } from '../parking/copy-record.js';
import { withLongCounts } from '../parking/dead-letter.js';

/** A message that was taken from one of the queues in which delays wait, as its sender gave it. */
export class DelayedMessage implements Publication {
  readonly mandatory = true;
  readonly exchange: string;
  readonly routingKey: string;
  readonly itinerary: Itinerary;
  /** Whether it has missed a queue that it should have waited in, which must then have been deleted. */
  readonly hasSkipped: boolean;
  /** Whether it names a user other than the one logged in, for whom the broker would not take it. */
  readonly isForeign: boolean;

  private constructor(
    readonly message: Message,
    envelope: Envelope,
    user: string | undefined,
  ) {
    const { properties } = message;
    const { [LANE_HEADER]: lane, [DEATHS]: deaths } = properties.headers;
    const { due = 0, delay, refused, hops = 0, bcc } = envelope;
    this.exchange = envelope.exchange;
    this.routingKey = envelope.routingKey ?? '';
    this.itinerary = { lane: typeof lane === 'string' ? lane : SHARED_LANE, due, delay, refused };
    this.hasSkipped = tables(deaths).length < hops;
    this.isForeign = properties.receivedUserId !== undefined && properties.receivedUserId !== user;
    unseal(properties, envelope);
    if (!this.isForeign) properties.userId = properties.receivedUserId;
    if (bcc !== undefined) properties.headers.BCC = bcc;
    if (envelope.deaths?.[DEATHS]) properties.headers[DEATHS] = withLongCounts(tables(envelope.deaths[DEATHS]));
    if (properties.headers[DELIVERY_COUNT_HEADER] !== undefined) properties.removeHeader(DELIVERY_COUNT_HEADER);
  }

  /** Changes `received`. Returns nothing for a message that Springhare did not delay. */
  static open(received: Message, user: string | undefined): DelayedMessage | undefined {
    const envelope = envelopeOf(received.properties);
    return envelope?.due === undefined ? undefined : new DelayedMessage(received, envelope, user);
  }

  /** With the header negated, as the delay plugin leaves it. */
  asDue(): Publication {
    const { exchange, routingKey, message, mandatory, itinerary } = this;
    if (itinerary.delay === undefined) return this;
    const delay = itinerary.delay < 2 ** 31 ? -itinerary.delay : BigInt(-Math.trunc(itinerary.delay));
    const properties = message.properties.clone().setHeader(DELAY_HEADER, delay);
    return { exchange, routingKey, message: new Message(message.body, properties), mandatory };
  }
}
