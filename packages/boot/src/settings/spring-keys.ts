/** A key under `spring.rabbitmq` whose name or values differ from those of the option it sets. */
export interface SpringKey {
  readonly key: string;
  readonly option: string;
  /** Rewrites the text for the option; `undefined` leaves the option alone. */
  readonly adapt?: (text: string) => string | undefined;
  /** A warning of what the key does not do here. */
  readonly notice?: string;
}

const isOff = (text: string): boolean => /^(false|no|off|0)$/i.test(text);

/** Spring has a value for waiting without end. The longest timer stands in for that. */
const endlessAt =
  (pattern: RegExp) =>
  (text: string): string =>
    pattern.test(text) ? '24d' : text;

/** `*` is `simple` or `direct`, whichever `listener.type` chooses. Of two keys for one option, the first wins. */
export const SPRING_KEYS: readonly SpringKey[] = [
  { key: 'requested-heartbeat', option: 'heartbeat', adapt: (text) => (/^\d+$/.test(text) ? `${text}s` : text) },
  { key: 'connection-timeout', option: 'connectionTimeout', adapt: endlessAt(/^0[a-z]*$/i) },
  { key: 'template.receive-timeout', option: 'template.receiveTimeout', adapt: endlessAt(/^-\d/) },
  { key: 'template.reply-timeout', option: 'template.replyTimeout', adapt: endlessAt(/^-\d/) },
  { key: 'dynamic', option: 'declare' },
  { key: 'ssl.enabled', option: 'tls' },
  {
    key: 'ssl.bundle',
    option: 'tls',
    adapt: () => 'true',
    notice: 'turns TLS on, but the bundle is not read: give PEM files in ssl.ca, ssl.cert and ssl.key',
  },
  { key: 'listener.*.concurrency', option: 'listener.concurrency' },
  { key: 'listener.*.consumers-per-queue', option: 'listener.concurrency' },
  { key: 'listener.*.prefetch', option: 'listener.prefetch' },
  { key: 'listener.*.acknowledge-mode', option: 'listener.ackMode' },
  { key: 'listener.*.auto-startup', option: 'listener.autoStartup' },
  {
    key: 'listener.*.retry.enabled',
    option: 'listener.retry.maxAttempts',
    adapt: (text) => (/^(true|yes|on|1)$/i.test(text) ? undefined : isOff(text) ? '1' : text),
  },
  { key: 'listener.*.retry.max-attempts', option: 'listener.retry.maxAttempts' },
  {
    key: 'listener.*.retry.max-retries',
    option: 'listener.retry.maxAttempts',
    adapt: (text) => (/^\d+$/.test(text) ? String(Number(text) + 1) : text),
  },
  { key: 'listener.*.retry.initial-interval', option: 'listener.retry.initialInterval' },
  { key: 'listener.*.retry.multiplier', option: 'listener.retry.multiplier' },
  { key: 'listener.*.retry.max-interval', option: 'listener.retry.maxInterval' },
  { key: 'listener.*.retry.blocking', option: 'listener.retry.blocking' },
];

/** Keys under `ssl` that name PEM files, and go to `tls.connect` under the same names. */
export const PEM_KEYS = ['ca', 'cert', 'key'] as const;

const under = (prefix: string, keys: string): string[] => keys.split(' ').map((key) => `${prefix}${key}`);

/** Spring Boot's keys that have no effect here, by the reason. */
export const IGNORED_KEYS: Readonly<Record<string, readonly string[]>> = {
  'every send is confirmed': under('publisher-', 'confirm-type confirms returns'),
  'sends wait and are repeated until send-timeout': under(
    'template.retry.',
    'enabled max-attempts max-retries initial-interval multiplier max-interval',
  ),
  'each call names its routing key or queue': under('template.', 'routing-key default-receive-queue'),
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
    ...under('stream.', 'host port username password virtual-host name'),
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
