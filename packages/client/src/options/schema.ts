import { DEFAULT_MAX_BYTES } from '../conversion/converter.js';
import { LOG_LEVELS } from '../logger.js';
import * as kinds from './kinds.js';
import { ISOLATIONS } from './types.js';

export class OptionSpec {
  constructor(
    readonly kind: kinds.OptionKind,
    readonly defaultValue: unknown,
    readonly description: string,
    /** Its value may hold a password, and is never shown. */
    readonly secret: boolean = false,
  ) {}
}

export interface OptionSchema {
  readonly [key: string]: OptionSpec | OptionSchema;
}

const option = (kind: kinds.OptionKind, defaultValue: unknown, description: string): OptionSpec =>
  new OptionSpec(kind, defaultValue, description);
const secret = (kind: kinds.OptionKind, defaultValue: unknown, description: string): OptionSpec =>
  new OptionSpec(kind, defaultValue, description, true);

const { array, duration, factor, flag, flagOrObject, integer, objectWith, oneOf, size, text, textList } = kinds;
const arrayOfObjectsWith = (method: string): kinds.OptionKind => ({
  expected: `an array of objects with ${method}`,
  codeOnly: true,
  read: (value: unknown): unknown =>
    Array.isArray(value) && value.every((item) => objectWith(method).read(item)) ? value : undefined,
});
const MiB = 2 ** 20;

export const MAX_PREFETCH = 65_535;

const LISTENER_DEFAULTS = {
  concurrency: option(integer(1, MAX_PREFETCH), 1, 'Messages that a listener handles at once'),
  prefetch: option(
    integer(1, MAX_PREFETCH),
    undefined,
    'How many messages a listener takes ahead from each queue. Unless it is set, it adapts to the speed of the handler.',
  ),
  ackMode: option(oneOf('auto', 'manual', 'none'), 'auto', 'Who acknowledges a message'),
  autoStartup: option(flag, true, 'Whether a listener starts with the application'),
  transacted: option(flag, false, "Commits a handler's sends only if it succeeds"),
  retry: {
    maxAttempts: option(integer(1), 3, 'Calls of the handler before the message is parked'),
    initialInterval: option(duration(), 1000, 'Wait before the second attempt'),
    multiplier: option(factor, 2, 'Each wait for a retry is this many times the one before'),
    maxInterval: option(duration(), 3_600_000, 'Longest wait between attempts'),
    jitter: option(kinds.share, 0, 'With 0.2, each wait is up to a fifth longer or shorter, at random'),
    blocking: option(
      flag,
      true,
      'Whether a message waits for its retry in the listener, which keeps order, and not in the broker',
    ),
  },
  errorHandler: option(objectWith('handleError'), undefined, 'Sees each failure of a handler first'),
  recoverer: option(objectWith('recover'), undefined, 'Takes a failed message in place of parking'),
  stages: option(arrayOfObjectsWith('handle'), undefined, 'Steps of your own around each attempt'),
  stallTimeout: option(duration(1), 300_000, 'Time without progress after which health says `stalled`'),
  timeout: option(duration(), 0, 'Time after which a call of the handler has failed; 0 is none'),
  rateLimit: {
    enabled: option(flag, false, 'On once any of its options is set; `rateLimit: false` turns it off'),
    max: option(integer(1), undefined, 'Most calls of the handler in any window'),
    per: option(duration(1), 1000, 'The length of that window'),
  },
  breaker: {
    enabled: option(flag, false, 'On once any of its options is set, or with `breaker: true`'),
    threshold: option(integer(2), 5, 'How many different messages must fail in a row to open the breaker'),
    initialInterval: option(duration(1), 2000, 'Wait before the first probe; each is twice the last'),
    maxInterval: option(duration(1), 30_000, 'Longest wait between probes'),
    patience: option(
      duration(),
      60_000,
      'How long a message that has used its attempts waits for another to compare with',
    ),
    giveUpAfter: option(duration(1), 86_400_000, 'Longest time for which the breaker stays open'),
  },
} satisfies OptionSchema;

/** The options of one listener. */
export const LISTENER_SCHEMA = {
  ...LISTENER_DEFAULTS,
  orderBy: option(kinds.callback, undefined, 'Gives the key whose messages are handled one at a time, in order'),
  inbox: {
    enabled: option(flag, false, 'On once any of its options is set, or with `inbox: true`'),
    isolation: option(oneOf(...ISOLATIONS), undefined, "The isolation level of the handler's transaction"),
    key: option(
      kinds.callback,
      undefined,
      'Gives what a duplicate has in common with the first; unset, the `messageId`',
    ),
  },
  envelope: option(oneOf('nest'), undefined, "Reads the `{ pattern, data }` messages of Nest's transport"),
  priority: option(integer(-(2 ** 31), 2 ** 31 - 1), undefined, 'Consumer priority'),
  exclusive: option(flag, false, 'Keeps other consumers off the queue'),
  batch: {
    size: option(integer(1, MAX_PREFETCH), 100, 'Most messages in one call of a batch handler'),
    timeout: option(duration(), 100, 'Wait for a batch to fill'),
  },
} satisfies OptionSchema;

/** Every option of the client, with its check and its default. */
export const CLIENT_SCHEMA = {
  url: secret(text, undefined, "The broker's URL"),
  addresses: secret(textList, undefined, 'The nodes of a cluster, each a URL or `host:port`'),
  host: option(text, 'localhost', 'The broker, when there is no URL'),
  port: option(
    integer(1, 65_535),
    undefined,
    'The port of an address that has none. Unless it is set, 5672, or 5671 with TLS.',
  ),
  username: option(text, 'guest', 'The user, if the first address names none'),
  password: secret(text, 'guest', 'The password, if the first address has none'),
  virtualHost: option(text, '/', 'The vhost, if the first address names none'),
  tls: secret(flagOrObject, undefined, 'Turns TLS on; an object goes to `tls.connect`'),
  authMechanism: option(oneOf('plain', 'external'), 'plain', '`external` logs in with the client certificate'),
  connectionName: option(text, 'springhare', 'The name that the broker shows'),
  heartbeat: option(duration(), 30_000, 'Heartbeat interval; 0 is off'),
  connectionTimeout: option(duration(1), 5000, 'Time for one attempt to connect'),
  startupTimeout: option(duration(), 10_000, 'How long start-up waits for an unreachable broker'),
  reconnect: {
    initialInterval: option(duration(1), 100, 'First wait between attempts to connect'),
    multiplier: option(factor, 2, 'Each wait to connect is this many times the one before'),
    maxInterval: option(duration(1), 5000, 'Longest wait between attempts to connect'),
  },
  sendTimeout: option(
    duration(1),
    30_000,
    'How long a send waits for its confirm, and another operation for a connection',
  ),
  maxPendingBytes: option(size, 256 * MiB, 'Most memory that unconfirmed sends may take'),
  shutdownTimeout: option(duration(), 30_000, 'How long closing waits for handlers and confirms'),
  declare: option(flag, true, "Whether the application's topology is declared"),
  delayPrefix: option(text, 'springhare.delay', 'Start of the names of the queues in which delays wait'),
  maxDecompressedBytes: option(size, DEFAULT_MAX_BYTES, 'Largest decompressed body'),
  maxPayloadDepth: option(integer(1, 1000), 500, 'Deepest nesting of a payload'),
  template: {
    exchange: option(text, '', 'Exchange of a send that names none'),
    mandatory: option(flag, true, 'Rejects a send that reaches no queue'),
    receiveTimeout: option(duration(), 0, 'How long `receive` waits on an empty queue'),
    replyTimeout: option(duration(1), 5000, 'How long a request waits for its reply'),
    compression: option(oneOf('gzip', 'deflate'), undefined, 'Compresses each body'),
  },
  batching: {
    size: option(integer(1, 100_000), 100, 'Most messages that the batching template packs into one'),
    bufferLimit: option(size, MiB, 'Most body bytes in such a batch'),
    timeout: option(
      duration(),
      0,
      'How long a batch waits to fill. With 0, it goes at the end of this turn of the event loop.',
    ),
  },
  listener: LISTENER_DEFAULTS,
  types: option(array, undefined, 'More classes that `__TypeId__` may select'),
  converters: option(objectWith(), undefined, 'Converters by content type'),
  messageConverter: option(objectWith('toMessage', 'fromMessage'), undefined, 'Replaces the built-in conversion'),
  interceptors: option(array, undefined, 'Run around each send and each handler call'),
  logger: option(objectWith('debug', 'info', 'warn', 'error'), undefined, 'Replaces the default logger'),
  logLevel: option(oneOf(...LOG_LEVELS), 'info', 'Least level that the default logger prints'),
  clock: option(objectWith('now', 'schedule'), undefined, 'The time that retries, batches and delays follow'),
} satisfies OptionSchema;
