import { isDate } from './realms.js';

// Spring's names, and a stored format: parked messages wait in users' brokers under them.
export const EXCEPTION_MESSAGE = 'x-exception-message';
export const EXCEPTION_STACKTRACE = 'x-exception-stacktrace';
export const ORIGINAL_EXCHANGE = 'x-original-exchange';
export const ORIGINAL_ROUTING_KEY = 'x-original-routingKey';
export const ORIGINAL_QUEUE = 'x-original-queue';
/** When it was parked, in milliseconds since 1970. */
export const PARKED_AT = 'springhare-parked-at';
/** `true` on a delayed message that was parked because it reached no queue. */
export const UNDELIVERED_HEADER = 'springhare-undelivered';

/** A table on the copies that the client makes of a received message. */
export const COPY_HEADER = 'springhare-copy';

/** Starts the names of the queues and exchanges through which `springhare topology apply` moves messages. */
export const MOVE_PREFIX = 'springhare.move.';

export const PARKED_SUFFIX = '.parked';
/** For queues that cannot have a parking queue of their own. */
export const SHARED_PARKING_QUEUE = `springhare${PARKED_SUFFIX}`;
/** Starts the names of the queues that serve delays, such as the one where undelivered messages are parked. */
export const DEFAULT_DELAY_PREFIX = 'springhare.delay';
/** Starts the key of an empty message that is sent to no queue, to see whether sending works. */
export const PROBE_KEY_PREFIX = 'springhare.nowhere.';
/** The bundled broker's pseudo-queue, whose consumers hear of what a delayed exchange parks. */
export const UNDELIVERED_NOTICES = 'amq.springhare.undelivered';

/** A replayed message starts afresh. On the default exchange, `CC` would send copies to queues of those names. */
export const REMOVED_ON_REPLAY: readonly string[] = [
  EXCEPTION_MESSAGE,
  EXCEPTION_STACKTRACE,
  ORIGINAL_QUEUE,
  PARKED_AT,
  UNDELIVERED_HEADER,
  COPY_HEADER,
  'x-delivery-count',
  'x-acquired-count',
  'CC',
];

/** What a parked or dead-lettered message says about its failure. */
export interface ParkedFailure {
  /** Where it failed. Absent if the message does not say. */
  queue: string | undefined;
  /** It was delayed and then reached no queue, so a replay goes to its exchange. */
  undelivered: boolean;
  /** Where it was first published. */
  exchange: string;
  routingKey: string;
  /** What the failure said or, for a dead-lettered message, the broker's reason. */
  error: string | undefined;
  stack: string | undefined;
  /** When it was parked or dead-lettered, if it says. */
  parkedAt: Date | undefined;
}

type PlainHeaders = Readonly<Record<string, unknown>>;

const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
const first = (value: unknown): unknown => (Array.isArray(value) ? value[0] : undefined);

function date(value: unknown): Date | undefined {
  const time = typeof value === 'number' ? new Date(value) : value;
  return isDate(time) && !Number.isNaN(time.getTime()) ? time : undefined;
}

/** Any client can write these headers, so one of the wrong type counts as absent. */
export function describeFailure(headers: PlainHeaders, receivedExchange = '', receivedRoutingKey = ''): ParkedFailure {
  const death = (first(headers['x-death']) ?? {}) as PlainHeaders;
  const queue = text(headers[ORIGINAL_QUEUE]);
  const undelivered = headers[UNDELIVERED_HEADER] === true && queue === undefined;
  return {
    queue: undelivered ? undefined : (queue ?? text(death.queue)),
    undelivered,
    exchange: text(headers[ORIGINAL_EXCHANGE]) ?? text(death.exchange) ?? receivedExchange,
    routingKey: text(headers[ORIGINAL_ROUTING_KEY]) ?? text(first(death['routing-keys'])) ?? receivedRoutingKey,
    error: text(headers[EXCEPTION_MESSAGE]) ?? text(death.reason),
    stack: text(headers[EXCEPTION_STACKTRACE]),
    parkedAt: date(headers[PARKED_AT]) ?? date(death.time),
  };
}

export function isParkingQueue(name: string): boolean {
  return name.endsWith(PARKED_SUFFIX);
}

/** The one queue whose failures a parking queue holds. The shared one has none, and nor has any other queue. */
export function queueServedBy(parkingQueue: string): string | undefined {
  if (!isParkingQueue(parkingQueue) || parkingQueue === SHARED_PARKING_QUEUE) return undefined;
  return parkingQueue.slice(0, -PARKED_SUFFIX.length);
}

/** The queue that a replay sends a message to, or `undefined` if it was in none or nothing says which. */
export function replayTarget(
  failure: Partial<Pick<ParkedFailure, 'queue' | 'undelivered'>>,
  heldIn: string,
): string | undefined {
  return failure.undelivered ? undefined : (failure.queue ?? queueServedBy(heldIn));
}

export const NO_REPLAY_TARGET = 'a message does not say which queue it failed on';

/** The headers that a replay sets. It goes straight to the queue, so the first exchange and key ride along. */
export function addedOnReplay(failure: Pick<ParkedFailure, 'exchange' | 'routingKey'>): Record<string, string> {
  return { [ORIGINAL_EXCHANGE]: failure.exchange, [ORIGINAL_ROUTING_KEY]: failure.routingKey };
}
