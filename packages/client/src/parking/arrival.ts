import { COPY_HEADER, ORIGINAL_ROUTING_KEY } from '#conventions';
import { unseal } from '../delay/envelope.js';
import { LADDER_HEADER } from '../delay/ladder-topology.js';
import { DELAY_HEADER, headerNumber, type Message } from '../message.js';
import { noteReplayed, takeCopyRecord } from './copy-record.js';
import { restoreDeaths } from './dead-letter.js';
import { restoreReplayed } from './failure-headers.js';

/** Makes a message look as it was sent, whether it came straight, delayed either way, retried, copied or replayed. */
export function asSent(message: Message): Message {
  const { properties } = message;
  const { headers } = properties;
  const delay = headers[DELAY_HEADER];
  if (delay !== undefined) {
    // The delayed exchange negates the header. Left in place, it would travel on with a forwarded message.
    properties.receivedDelay = Math.abs(headerNumber(delay)) || undefined;
    delete headers[DELAY_HEADER];
  }
  const copied = headers[COPY_HEADER] === undefined ? undefined : takeCopyRecord(properties);
  if (headers[LADDER_HEADER] !== undefined) unseal(properties);
  if (headers[ORIGINAL_ROUTING_KEY] !== undefined && restoreReplayed(properties) && !copied) noteReplayed(properties);
  if (!copied) return message;
  properties.receivedExchange = copied.exchange ?? properties.receivedExchange;
  properties.receivedRoutingKey = copied.routingKey ?? properties.receivedRoutingKey;
  if (copied.queue !== undefined && copied.cc !== undefined) properties.headers.CC = copied.cc;
  if (copied.deaths) restoreDeaths(properties, copied.deaths);
  return message;
}
