import { headerNumber, type Message, type MessageHeaders, type MessageProperties } from '../message.js';
import { copyOf, tables } from './copy-record.js';

const DEATHS = 'x-death';

const isSameDeath = (a: MessageHeaders, b: MessageHeaders): boolean => a.queue === b.queue && a.reason === b.reason;

/** Java reads a count as a long. */
const counted = (death: MessageHeaders): MessageHeaders => ({
  ...death,
  count: BigInt(Math.trunc(Math.min(Math.max(headerNumber(death.count), 0), Number.MAX_SAFE_INTEGER))),
});

export const withLongCounts = (deaths: readonly MessageHeaders[]): MessageHeaders[] => deaths.map(counted);

/** Latest first, with one entry for each queue and reason, as the broker keeps them. */
function joined(later: readonly MessageHeaders[], earlier: readonly MessageHeaders[]): MessageHeaders[] {
  const summed = later.map((death) => {
    const same = earlier.find((other) => isSameDeath(death, other));
    return same ? { ...same, count: headerNumber(same.count) + headerNumber(death.count) } : death;
  });
  return [...summed, ...earlier.filter((death) => !later.some((other) => isSameDeath(death, other)))];
}

function summarise(headers: MessageHeaders, which: 'first' | 'last', death: MessageHeaders): void {
  for (const fact of ['exchange', 'queue', 'reason']) headers[`x-${which}-death-${fact}`] = death[fact];
}

/** A received message as the broker would dead-letter it after a reject. `keepsKeys` is whether the queue names no key. */
export function asDeadLetter(message: Message, user: string | undefined, keepsKeys: boolean): Message {
  const { headers, expiration, consumerQueue, receivedExchange, receivedRoutingKey } = message.properties;
  const death = {
    ...(expiration !== undefined && { 'original-expiration': String(expiration) }),
    count: 1,
    reason: 'rejected',
    queue: consumerQueue,
    time: new Date(),
    exchange: receivedExchange,
    'routing-keys': [receivedRoutingKey, ...(Array.isArray(headers.CC) ? headers.CC : [])],
  };
  const earlier = tables(headers[DEATHS]);
  const deaths = withLongCounts(joined([death], earlier));
  const copy = copyOf(message, user, { deaths });
  copy.properties.expiration = undefined;
  copy.properties.setHeader(DEATHS, deaths);
  if (keepsKeys && headers.CC !== undefined) copy.properties.setHeader('CC', headers.CC);
  if (earlier.length === 0) summarise(copy.properties.headers, 'first', death);
  summarise(copy.properties.headers, 'last', death);
  return copy;
}

/** RabbitMQ 4 starts `x-death` afresh on a message that a client published. A retry loop counts on the whole. */
export function restoreDeaths({ headers }: MessageProperties, earlier: readonly MessageHeaders[]): void {
  const present = tables(headers[DEATHS]);
  const [ours] = earlier;
  if (!ours || present.some((death) => isSameDeath(death, ours))) return;
  headers[DEATHS] = joined(present, earlier);
  summarise(headers, 'first', earlier.at(-1) as MessageHeaders);
}
