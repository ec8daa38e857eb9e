import {
  EXCEPTION_MESSAGE,
  ORIGINAL_EXCHANGE,
  ORIGINAL_QUEUE,
  ORIGINAL_ROUTING_KEY,
  PARKED_SUFFIX,
  REMOVED_ON_REPLAY,
  UNDELIVERED_HEADER,
} from './parking.js';

/** A table on a message that waits for its time. The headers that route it start with this name too. */
export const ENVELOPE_HEADER = 'springhare-delay';
export const COPIES_SUFFIX = '.copies';
/** How the names of the queues end in which delayed messages wait, in formats 2 and 1. */
export const WAITING_QUEUE = /\.((wait|fixed)\.\d+|due\..+|\d\d)$/s;

const PASSED_ON = 'The broker passed this delayed message on by itself';
const NO_TARGET = `${PASSED_ON}, and found no way to its target.`;

/** By what follows the prefix in the queue's name. The last is that of format 1. */
const REASONS = new Map([
  [PARKED_SUFFIX, NO_TARGET],
  [COPIES_SUFFIX, `${PASSED_ON}. This is a copy, in case it matched no binding.`],
  ['.undeliverable', NO_TARGET],
]);

/**
 * The broker cannot write a parked message's headers. These are the ones that a delayed message would have, if the
 * broker has by itself put it in `heldIn`, one of the queues that keep such messages.
 */
export function keptDelayHeaders(
  headers: Readonly<Record<string, unknown>>,
  heldIn: string,
  receivedRoutingKey: string,
): Record<string, unknown> | undefined {
  const { ladder, exchange, routingKey = receivedRoutingKey, queue } = Object(headers[ENVELOPE_HEADER]);
  const reason = typeof ladder === 'string' && heldIn.startsWith(ladder) && REASONS.get(heldIn.slice(ladder.length));
  if (!reason) return undefined;
  // A retry is sent to its queue by name, and says where it was first published.
  const isRetry = exchange === '' && headers[ORIGINAL_ROUTING_KEY] !== undefined;
  if (isRetry) return { [EXCEPTION_MESSAGE]: reason, [ORIGINAL_QUEUE]: routingKey };
  return {
    [EXCEPTION_MESSAGE]: reason,
    [ORIGINAL_EXCHANGE]: exchange,
    [ORIGINAL_ROUTING_KEY]: routingKey,
    ...(queue === undefined ? { [UNDELIVERED_HEADER]: true } : { [ORIGINAL_QUEUE]: queue }),
  };
}

/** From a delayed message that reached no queue. It goes the way that it was first sent, so `CC` stays. */
export const REMOVED_ON_RESEND: readonly string[] = [
  ...REMOVED_ON_REPLAY.filter((name) => name !== 'CC'),
  ORIGINAL_EXCHANGE,
  ORIGINAL_ROUTING_KEY,
  'x-delay',
];

/**
 * Of the queue in which delayed messages are parked. A mere look keeps a classic queue from expiring, and its own
 * `overflow` keeps a policy's length limit from dropping its messages.
 */
export const UNDELIVERED_QUEUE_ARGUMENTS = { 'x-queue-type': 'classic', 'x-overflow': 'reject-publish' } as const;
