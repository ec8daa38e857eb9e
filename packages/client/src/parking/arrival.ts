import { COPY_HEADER, ENVELOPE_HEADER, keptDelayHeaders, ORIGINAL_ROUTING_KEY } from '#conventions';
import { LANE_HEADER } from '../delay/delay-topology.js';
import { envelopeOf, unseal } from '../delay/envelope.js';
import { DELAY_HEADER, headerNumber, type Message, type MessageProperties } from '../message.js';
import { noteReplayed, takeCopyRecord } from './copy-record.js';
import { restoreDeaths } from './dead-letter.js';
import { restoreReplayed } from './failure-headers.js';

/** Hears of a delayed message that the broker has passed on by itself. */
export type UnattendedHook = (properties: MessageProperties, lane: string, due: number) => void;

function openEnvelope(properties: MessageProperties, onUnattended: UnattendedHook | undefined): void {
  const envelope = envelopeOf(properties);
  if (!envelope) return;
  const { headers, consumerQueue = '', receivedRoutingKey = '' } = properties;
  const kept = keptDelayHeaders(headers, consumerQueue, receivedRoutingKey);
  const lane = headers[LANE_HEADER];
  unseal(properties, envelope);
  if (kept) {
    // A listing may put a copy back, which must not expire.
    properties.expiration = undefined;
    Object.assign(properties.headers, kept);
  } else if (typeof lane === 'string') onUnattended?.(properties, lane, envelope.due ?? 0);
}

/** Makes a message look as it was sent, whether it came straight, delayed either way, retried, copied or replayed. */
export function asSent(message: Message, onUnattended?: UnattendedHook): Message {
  const { properties } = message;
  const { headers } = properties;
  const delay = headers[DELAY_HEADER];
  if (delay !== undefined) {
    // The delayed exchange negates the header. Left in place, it would travel on with a forwarded message.
    properties.receivedDelay = Math.abs(headerNumber(delay)) || undefined;
    delete headers[DELAY_HEADER];
  }
  if (headers[ENVELOPE_HEADER] !== undefined) openEnvelope(properties, onUnattended);
  const copied = headers[COPY_HEADER] === undefined ? undefined : takeCopyRecord(properties);
  if (headers[ORIGINAL_ROUTING_KEY] !== undefined && restoreReplayed(properties) && !copied) noteReplayed(properties);
  if (!copied) return message;
  properties.receivedExchange = copied.exchange ?? properties.receivedExchange;
  properties.receivedRoutingKey = copied.routingKey ?? properties.receivedRoutingKey;
  if (copied.queue !== undefined && copied.cc !== undefined) properties.headers.CC = copied.cc;
  if (copied.deaths) restoreDeaths(properties, copied.deaths);
  return message;
}
