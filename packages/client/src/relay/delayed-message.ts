import type { Publication } from '../connection/wire.js';
import { FIXED_HEADER, LANE_HEADER, SHARED_LANE, STEP_HEADERS } from '../delay/delay-topology.js';
import { DEATHS, type Envelope, envelopeOf, unseal } from '../delay/envelope.js';
import type { Itinerary } from '../delay/routes.js';
import { MAX_DELAY } from '../delay/steps.js';
import {
  DELAY_HEADER,
  keepWireForm,
  type Message,
  type MessageHeaders,
  type MessageProperties,
  removeReturnCounts,
} from '../message.js';
import { tables } from '../parking/copy-record.js';
import { withLongCounts } from '../parking/dead-letter.js';
import { returnsOf } from '../parking/returns.js';
import type { DestinationKey } from '../topology/declarable.js';

function negated(delay: number): number | bigint {
  const whole = Math.trunc(Math.min(Math.abs(delay), MAX_DELAY));
  return whole < 2 ** 31 ? -whole : BigInt(-whole);
}

const isIntact = (value: unknown): boolean =>
  value === undefined || (typeof value === 'string' && !value.includes('\uFFFD'));

/** Such properties come out the same when they are encoded anew, which costs far less than to copy their bytes. */
function isAllText(properties: MessageProperties): boolean {
  const { contentType, contentEncoding, correlationId, replyTo, messageId, type, appId, timestamp, headers } =
    properties;
  const texts = [contentType, contentEncoding, correlationId, replyTo, messageId, type, appId, timestamp];
  return texts.every(isIntact) && Object.keys(headers).every((name) => isIntact(name) && isIntact(headers[name]));
}

/** A message that was taken from one of the queues in which delays wait, as its sender gave it. */
export class DelayedMessage implements Publication {
  readonly mandatory = true;
  readonly exchange: string;
  readonly routingKey: string;
  readonly itinerary: Itinerary;
  /** Whether it names a user other than the one logged in, for whom the broker would not take it. */
  readonly isForeign: boolean;
  /** How often it has come back to the queue that it was taken from. */
  readonly returns: number;
  private readonly sealedHeaders: MessageHeaders;

  private constructor(
    readonly message: Message,
    envelope: Envelope,
    user: string | undefined,
  ) {
    const { properties } = message;
    this.returns = returnsOf(message);
    this.sealedHeaders = properties.headers;
    const lane = properties.headers[LANE_HEADER];
    const { due = 0, delay, refused, bcc } = envelope;
    this.exchange = envelope.exchange;
    this.routingKey = envelope.routingKey ?? '';
    this.itinerary = { lane: typeof lane === 'string' ? lane : SHARED_LANE, due, delay, refused };
    this.isForeign = properties.receivedUserId !== undefined && properties.receivedUserId !== user;
    unseal(properties, envelope);
    if (!this.isForeign) properties.userId = properties.receivedUserId;
    if (bcc !== undefined) properties.headers.BCC = bcc;
    if (envelope.deaths?.[DEATHS]) properties.headers[DEATHS] = withLongCounts(tables(envelope.deaths[DEATHS]));
    removeReturnCounts(properties);
    if (isAllText(properties)) keepWireForm(properties, undefined);
    // As the delay plugin leaves it.
    if (delay !== undefined) properties.headers[DELAY_HEADER] = negated(delay);
  }

  /** Changes `received`. Returns nothing for a message that Springhare did not delay. */
  static open(received: Message, user: string | undefined): DelayedMessage | undefined {
    const envelope = envelopeOf(received.properties);
    return envelope?.due === undefined ? undefined : new DelayedMessage(received, envelope, user);
  }

  /** On the default exchange, each further key names a further queue. */
  get otherTargets(): DestinationKey[] {
    const { CC, BCC } = this.message.properties.headers;
    const keys = this.exchange === '' ? [CC ?? [], BCC ?? []].flat() : [];
    return keys.map((key): DestinationKey => `queue:${typeof key === 'string' ? key : ''}`);
  }

  /** Whether it has missed a queue that it should have waited in, which must then have been deleted. */
  get hasSkipped(): boolean {
    const hops = [FIXED_HEADER, ...STEP_HEADERS].filter((name) => this.sealedHeaders[name] !== undefined);
    return tables(this.sealedHeaders[DEATHS]).length < hops.length;
  }
}
