import { unseal } from './delay/envelope.js';
import { LADDER_HEADER } from './delay/ladder-topology.js';
import { DELAY_HEADER, headerNumber, type Message } from './message.js';
import { ORIGINAL_ROUTING_KEY, restoreReplayed } from './parking/failure-headers.js';

/** Makes a message look as it was sent, whether it came straight, delayed either way, retried or replayed. */
export function asSent(message: Message): Message {
  const { properties } = message;
  const { headers } = properties;
  const delay = headers[DELAY_HEADER];
  if (delay !== undefined) {
    // The delayed exchange negates the header. Left in place, it would travel on with a forwarded message.
    properties.receivedDelay = Math.abs(headerNumber(delay)) || undefined;
    delete headers[DELAY_HEADER];
  }
  if (headers[LADDER_HEADER] !== undefined) unseal(properties);
  if (headers[ORIGINAL_ROUTING_KEY] !== undefined) restoreReplayed(properties);
  return message;
}
