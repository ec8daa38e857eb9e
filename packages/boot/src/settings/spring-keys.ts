import { parseNumber } from '#conventions';
import { millisecondsIn } from './duration.js';

/** Rewrites a text for its option; `undefined` leaves the option alone. `warn` completes a sentence about the key. */
type Adapter = (text: string, warn: (remark: string) => void) => string | undefined;

/** A key under `spring.rabbitmq` whose name or values differ from those of the option it sets. */
export interface SpringKey {
  readonly key: string;
  readonly option: string;
  readonly adapt?: Adapter;
}

/** Stands in for waiting without end, which Spring has values for. */
const LONGEST_WAIT = 24 * 86_400_000;

const isOff = (text: string): boolean => /^(false|no|off|0)$/i.test(text);

/** Spring takes numbers that no option does, and mostly treats them as the nearest that makes sense. */
const within =
  (parse: (text: string) => number | undefined, least: number, most: number, mostInWords = String(most)): Adapter =>
  (text, warn) => {
    const number = parse(text);
    if (number === undefined || (number >= least && number <= most)) return text;
    const nearest = number < least ? least : most;
    warn(`is out of range, and counts as ${nearest === most ? mostInWords : nearest}`);
    return String(nearest);
  };

const wait = (least: number): Adapter => within(millisecondsIn, least, LONGEST_WAIT, '24 days');
const heartbeat = within(millisecondsIn, -Infinity, 65_535_000, '65535 seconds');
const attempts = within(parseNumber, 1, Number.MAX_SAFE_INTEGER);

const timeout =
  (least: number, isEndless: (milliseconds: number) => boolean): Adapter =>
  (text, warn) =>
    isEndless(millisecondsIn(text) ?? Number.NaN) ? String(LONGEST_WAIT) : wait(least)(text, warn);

const prefetch: Adapter = (text, warn) => {
  if (parseNumber(text) !== 0) return within(parseNumber, 1, 65_535)(text, warn);
  warn('is 0, so the prefetch follows the work');
  return undefined;
};

const bundle: Adapter = (_, warn) => {
  warn('turns TLS on, but the bundle is not read: give PEM files in ssl.ca, ssl.cert and ssl.key');
  return 'true';
};

/**
 * `*` is `simple` or `direct`, whichever `listener.type` chooses, or is left out, as in Spring Boot 1. Of two keys for
 * one option, the first wins.
 */
export const SPRING_KEYS: readonly SpringKey[] = [
  {
    key: 'requested-heartbeat',
    option: 'heartbeat',
    adapt: (text, warn) => heartbeat(/^\d+$/.test(text) ? `${text}s` : text, warn),
  },
  { key: 'heartbeat', option: 'heartbeat', adapt: heartbeat },
  { key: 'connection-timeout', option: 'connectionTimeout', adapt: timeout(1, (ms) => ms <= 0) },
  { key: 'template.receive-timeout', option: 'template.receiveTimeout', adapt: timeout(0, (ms) => ms < 0) },
  { key: 'template.reply-timeout', option: 'template.replyTimeout', adapt: timeout(1, (ms) => ms < 0) },
  { key: 'dynamic', option: 'declare' },
  { key: 'ssl.bundle', option: 'tls', adapt: bundle },
  { key: 'ssl.enabled', option: 'tls' },
  { key: 'listener.*.concurrency', option: 'listener.concurrency' },
  { key: 'listener.*.consumers-per-queue', option: 'listener.concurrency' },
  { key: 'listener.*.prefetch', option: 'listener.prefetch', adapt: prefetch },
  { key: 'listener.*.acknowledge-mode', option: 'listener.ackMode' },
  { key: 'listener.*.auto-startup', option: 'listener.autoStartup' },
  {
    key: 'listener.*.retry.enabled',
    option: 'listener.retry.maxAttempts',
    adapt: (text) => (/^(true|yes|on|1)$/i.test(text) ? undefined : isOff(text) ? '1' : text),
  },
  { key: 'listener.*.retry.max-attempts', option: 'listener.retry.maxAttempts', adapt: attempts },
  {
    key: 'listener.*.retry.max-retries',
    option: 'listener.retry.maxAttempts',
    adapt: (text, warn) => attempts(/^\d+$/.test(text) ? String(BigInt(text) + 1n) : text, warn),
  },
  { key: 'listener.*.retry.initial-interval', option: 'listener.retry.initialInterval', adapt: wait(0) },
  { key: 'listener.*.retry.multiplier', option: 'listener.retry.multiplier', adapt: within(parseNumber, 1, Infinity) },
  { key: 'listener.*.retry.max-interval', option: 'listener.retry.maxInterval', adapt: wait(0) },
  { key: 'listener.*.retry.blocking', option: 'listener.retry.blocking' },
];

/** Keys under `ssl` that name PEM files, and go to `tls.connect` under the same names. */
export const PEM_KEYS = ['ca', 'cert', 'key'] as const;

const under = (prefix: string, keys: string): string[] => keys.split(' ').map((key) => `${prefix}${key}`);

/** The keys of Spring Boot 1 to 4 that have no effect here, by the reason. */
export const IGNORED_KEYS: Readonly<Record<string, readonly string[]>> = {
  'every send is confirmed': under('publisher-', 'confirm-type confirms returns'),
  'sends wait and are repeated until send-timeout': under(
    'template.retry.',
    'enabled max-attempts max-retries initial-interval multiplier max-interval',
  ),
  'each call names its routing key or queue': under('template.', 'routing-key default-receive-queue queue'),
  'a failed message is retried and then parked': under('listener.*.', 'default-requeue-rejected retry.stateless'),
  'concurrency is fixed': ['listener.*.max-concurrency'],
  'set `batch` on the listener': under('listener.*.', 'batch-size consumer-batch-enabled transaction-size'),
  'tracing is on whenever an OpenTelemetry SDK is': ['template.observation-enabled', 'listener.*.observation-enabled'],
  'give PEM files in ssl.ca, ssl.cert and ssl.key': [
    ...under('ssl.key-store', ' -type -password -algorithm'),
    ...under('ssl.trust-store', ' -type -password -algorithm'),
  ],
  'the server is verified unless the `tls` option in code says otherwise': under(
    'ssl.',
    'algorithm validate-server-certificate verify-hostname',
  ),
  'streams are not supported': [
    ...under('stream.', 'host port username password virtual-host name ssl.enabled ssl.bundle'),
    ...under('listener.stream.', 'native-listener auto-startup observation-enabled'),
  ],
  'it tunes the Java client': [
    ...under('', 'address-shuffle-mode requested-channel-max channel-rpc-timeout max-inbound-message-body-size'),
    ...under('cache.', 'channel.size channel.checkout-timeout connection.mode connection.size'),
    ...under('listener.*.', 'idle-event-interval de-batching-enabled force-stop missing-queues-fatal'),
    'template.allowed-list-patterns',
  ],
};

/** Wrong names that are too far from the right one for spelling to find it. */
export const MISNOMERS: Readonly<Record<string, string>> = {
  hostname: 'host',
  pass: 'password',
  ssl: 'ssl.enabled',
  user: 'username',
  vhost: 'virtual-host',
};
