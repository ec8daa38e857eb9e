import { createHash } from 'node:crypto';
import { headerToJson, stringifyExactJson } from '#conventions';
import type { ParkedMessage } from './parked-options.js';

/** A return to a quorum queue, or the copy that replaces a message there, changes these. */
const UNSTEADY_HEADERS = /^x-(delivery-count|acquired-count|original-|death$|(first|last)-death-)/;

/** RabbitMQ gives a message no lasting number. Two with the same fingerprint are alike in all that matters. */
export function fingerprintOf({ message, queue, exchange, routingKey, error, parkedAt }: ParkedMessage): string {
  const { messageId, correlationId, replyTo, type, appId, contentType, timestamp, headers } = message.properties;
  const steady = Object.entries(headers)
    .filter(([name]) => !UNSTEADY_HEADERS.test(name))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const properties = [messageId, correlationId, replyTo, type, appId, contentType, timestamp, steady];
  const facts = stringifyExactJson(headerToJson([properties, queue, exchange, routingKey, error, parkedAt?.getTime()]));
  return createHash('sha256').update(facts).update(message.body).digest().toString('hex', 0, 12);
}

/**
 * A filter that passes the messages with these fingerprints, each as often as it is listed. A count alone would let
 * messages that were parked after it take the places of those that have gone.
 */
export function onlyThose(fingerprints: readonly string[]): (parked: ParkedMessage) => boolean {
  const left = new Map<string, number>();
  for (const each of fingerprints) left.set(each, (left.get(each) ?? 0) + 1);
  return (parked) => {
    const fingerprint = fingerprintOf(parked);
    const count = left.get(fingerprint) ?? 0;
    if (count > 0) left.set(fingerprint, count - 1);
    return count > 0;
  };
}
