import type { ConnectionOptions } from 'node:tls';
import type { Compression, MessageConverter, PayloadType } from '../conversion/index.js';
import type { RabbitInterceptor } from '../interceptor.js';
import type { Logger, LogLevel } from '../logger.js';
import type { Message } from '../message.js';
import type { ListenerStage, MessageRecoverer, RabbitListenerErrorHandler } from '../strategies.js';
import type { Backoff, Clock } from '../support/time.js';

export interface RetryOptions {
  /** Calls of the handler in all, before the message is parked. Default: 3. */
  maxAttempts?: number;
  /** Milliseconds before the second attempt. Default: 1000. */
  initialInterval?: number;
  /** Each wait is this many times the last. Default: 2. */
  multiplier?: number;
  /** The longest wait, in milliseconds. Default: one hour. */
  maxInterval?: number;
  /** Each wait is longer or shorter, at random, by up to this share of it: from 0 to 1. Default: 0. */
  jitter?: number;
  /** True waits in the listener, which keeps order at a `concurrency` of 1. False waits in the broker, which frees the listener. Default: true. */
  blocking?: boolean;
}

export interface BatchOptions {
  /** The most messages in a batch. Default: 100. */
  size?: number;
  /** Milliseconds that the first message waits for the batch to fill. Default: 100. */
  timeout?: number;
}

export interface RateLimitOptions {
  /** The most calls of the handler in any window, retries included. It is for one instance. */
  max: number;
  /** The window, in milliseconds. Default: 1000. */
  per?: number;
}

export interface BreakerOptions {
  /** How many different messages must fail, with no success between them, to open it. Default: 5. */
  threshold?: number;
  /** Milliseconds before the first probe. Each wait is twice the last. Default: 2000. */
  initialInterval?: number;
  /** The longest wait between probes, in milliseconds. Default: 30 000. */
  maxInterval?: number;
  /** Milliseconds for which a message that has used its attempts waits for another to compare it with. Default: one minute. */
  patience?: number;
  /** Milliseconds after which an open breaker closes, and the messages that it has tried fail as usual. Default: one day. */
  giveUpAfter?: number;
}

export type BreakerSettings = Required<BreakerOptions>;

/** Gives a message's key, from the payload that its handler gets. */
// biome-ignore lint/suspicious/noExplicitAny: a function whose parameter has no annotation must be able to read it
export type OrderBy = (payload: any, message: Message) => unknown;

// biome-ignore lint/suspicious/noExplicitAny: the user names the payload's type, or leaves it open.
export type InboxKey = (payload: any, message: Message) => string | number | bigint;

export const ISOLATIONS = ['read committed', 'repeatable read', 'serializable'] as const;
export type Isolation = (typeof ISOLATIONS)[number];

export interface InboxOptions {
  /** The isolation level of the handler's transaction. Default: the database's. */
  isolation?: Isolation;
  /** What a duplicate has in common with the first. Default: the `messageId`. */
  key?: InboxKey;
}

export type AckMode = 'auto' | 'manual' | 'none';

/** What every listener takes from the application, unless it sets its own. */
export interface ListenerDefaults {
  /** Messages handled at once. Above 1, they may finish out of order. Default: 1. */
  concurrency?: number;
  /** Unacknowledged messages that the broker sends ahead, for each queue. Default: it follows the work, from `concurrency` times the batch size up to 250. */
  prefetch?: number;
  /** `auto` acknowledges after the handler, `manual` leaves it to the handler, `none` lets the broker forget what it sends. Default: `auto`. */
  ackMode?: AckMode;
  /** How a message is tried again when its handler fails. Default: three attempts, 1 s and then 2 s apart. */
  retry?: RetryOptions;
  /** Whether the listener starts with the application. Default: true. */
  autoStartup?: boolean;
  /** Holds back what the handler sends, and commits it only if the handler succeeds. Default: false. */
  transacted?: boolean;
  /** Sees each failure of a handler first. Default: none. */
  errorHandler?: RabbitListenerErrorHandler;
  /** Takes a failed message, in place of parking. Default: none, so that the message is parked. */
  recoverer?: MessageRecoverer;
  /** Steps of your own around each attempt, outermost first. A listener's own come after the application's. Default: none. */
  stages?: readonly ListenerStage[];
  /** Milliseconds without progress after which health shows the listener as stalled. Default: five minutes. */
  stallTimeout?: number;
  /** Milliseconds after which a call of the handler has failed, and its `AbortSignal` fires. 0 is none. Default: 0. */
  timeout?: number;
  /** Limits how often the handler is called. Default: false. */
  rateLimit?: RateLimitOptions | false;
  /** Waits out an outage, without spending attempts or parking, when different messages fail. Default: false. */
  breaker?: boolean | BreakerOptions;
}

export interface ListenerOptions extends ListenerDefaults {
  /**
   * Messages with the same key are handled one at a time and in order, retries included. Default: none.
   * @example orderBy: (charge: Charge) => charge.customer
   */
  orderBy?: OrderBy;
  /**
   * Runs the handler in a database transaction, and once for each `messageId`. It needs the application's `database`.
   * Default: false.
   */
  inbox?: boolean | InboxOptions;
  /** Hands messages to the handler in arrays. Default: false. */
  batch?: boolean | BatchOptions;
  /**
   * Also reads the `{ pattern, data }` messages of Nest's transport, and answers its requests. The data is the payload,
   * and the pattern stands for the routing key. Default: none, or `'nest'` if a handler has a `pattern`.
   */
  envelope?: 'nest';
  /** Consumers with a higher priority get messages first. Default: 0. */
  priority?: number;
  /** Keeps other consumers off the queue. Default: false. */
  exclusive?: boolean;
}

export interface TemplateOptions {
  /** The exchange of a send that names none. Default: the default exchange. */
  exchange?: string;
  /** Whether a send that reaches no queue rejects. Default: true. */
  mandatory?: boolean;
  /** Milliseconds that `receive` waits on an empty queue. Default: 0. */
  receiveTimeout?: number;
  /** Milliseconds that a request waits for its reply. Default: 5000. */
  replyTimeout?: number;
  /** Compresses each body. Default: none. */
  compression?: Compression;
}

export interface BatchingOptions {
  /** The most messages in a batch. Default: 100. */
  size?: number;
  /** The most body bytes in a batch. Default: 1 MiB. */
  bufferLimit?: number;
  /** Milliseconds that a batch waits to fill. Default: 0, the end of this turn of the event loop. */
  timeout?: number;
}

export interface ClientOptions {
  /** The broker's URL, such as `amqps://user:password@host:5671/vhost`. Default: none, so that `host` is used. */
  url?: string;
  /** The nodes of a cluster, each a URL or `host:port`, tried in turn. Default: none, so that `host` is used. */
  addresses?: string | readonly string[];
  /** The broker's host, when there is no `url` or `addresses`. Default: `localhost`. */
  host?: string;
  /** The port, for addresses that name none. Default: 5672, or 5671 with TLS. */
  port?: number;
  /** The user, for addresses that name none. Default: `guest`. */
  username?: string;
  /** The password, for addresses that name none. Default: `guest`. */
  password?: string;
  /** The virtual host, for addresses that name none. Default: `/`. */
  virtualHost?: string;
  /** Turns TLS on. An object goes to `tls.connect`, for `ca`, `cert` and `key`. Default: on for `amqps:` URLs. */
  tls?: boolean | ConnectionOptions;
  /** `external` logs in with the client certificate. Default: `plain`. */
  authMechanism?: 'plain' | 'external';
  /** Shown by the broker, with `.publisher` or `.consumer` added. Default: `springhare`. */
  connectionName?: string;
  /** Milliseconds, rounded up to seconds. A connection that is silent for two is dead. 0 is off. Default: 30 000. */
  heartbeat?: number;
  /** Milliseconds for one attempt to connect. Default: 5000. */
  connectionTimeout?: number;
  /** Milliseconds that start-up waits for an unreachable broker. Default: 10 000. */
  startupTimeout?: number;
  /** The waits between attempts to connect. Default: 100 ms, doubling up to 5 s, with jitter. */
  reconnect?: Partial<Backoff>;
  /** Milliseconds that a send waits for its confirm, and another operation for a connection. Default: 30 000. */
  sendTimeout?: number;
  /** Bytes of unconfirmed sends held in memory. Past it, sends reject at once. Default: 256 MiB. */
  maxPendingBytes?: number;
  /** Milliseconds that `close` and a listener's `stop` wait for work in progress. Default: 30 000. */
  shutdownTimeout?: number;
  /** False leaves declaring the application's topology to others, but for its exclusive queues. Default: true. */
  declare?: boolean;
  /** Starts the names of the exchanges and queues in which delays wait. Default: `springhare.delay`. */
  delayPrefix?: string;
  /** A message that decompresses to more bytes is parked. Default: 64 MiB. */
  maxDecompressedBytes?: number;
  /** A payload nested deeper is refused. Default: 500. */
  maxPayloadDepth?: number;
  /** The defaults of sends, receives and requests. Default: as each of its options says. */
  template?: TemplateOptions;
  /**
   * When the batching template sends a batch. Default: at 100 messages, at 1 MiB, or at the end of this turn of the
   * event loop.
   */
  batching?: BatchingOptions;
  /** What every listener takes, unless it sets its own. Default: as each of its options says. */
  listener?: ListenerDefaults;
  /** Classes that a `__TypeId__` header may select, beside those that handlers and sends name. Default: none. */
  types?: readonly PayloadType[];
  /** Converters by content type, beside the built-in ones. Default: none. */
  converters?: Record<string, MessageConverter>;
  /** Replaces the built-in conversion altogether. Default: none. */
  messageConverter?: MessageConverter;
  /** They run around each send, and around each call of a handler. Default: none. */
  interceptors?: readonly RabbitInterceptor[];
  /** An object with `debug`, `info`, `warn` and `error`. Default: readable lines on standard error. */
  logger?: Logger;
  /** The least level that the default logger prints. Default: `info`. */
  logLevel?: LogLevel;
  /** The time that retries, batches and delays follow. Default: the system's. */
  clock?: Clock;
}

type With<T, Defaulted extends keyof T> = Omit<T, Defaulted> & Required<Pick<T, Defaulted>>;

export type ListenerSettings = With<
  Omit<ListenerOptions, 'retry' | 'batch' | 'rateLimit' | 'breaker' | 'inbox'>,
  | 'concurrency'
  | 'prefetch'
  | 'ackMode'
  | 'autoStartup'
  | 'transacted'
  | 'exclusive'
  | 'stages'
  | 'stallTimeout'
  | 'timeout'
> & {
  retry: Required<RetryOptions>;
  batch?: Required<BatchOptions>;
  rateLimit?: Required<RateLimitOptions>;
  breaker?: BreakerSettings;
  inbox?: InboxOptions;
  /** Whether the prefetch follows the work, with `prefetch` as its ceiling. */
  adaptsPrefetch: boolean;
};

type Unset = 'url' | 'addresses' | 'port' | 'tls' | 'types' | 'converters' | 'messageConverter' | 'interceptors';

/** `ClientOptions`, checked and with the defaults filled in. */
export type ClientSettings = With<ClientOptions, Exclude<keyof ClientOptions, Unset | 'logger' | 'clock'>> & {
  addresses?: readonly string[];
  reconnect: Backoff;
  template: With<TemplateOptions, 'exchange' | 'mandatory' | 'receiveTimeout' | 'replyTimeout'>;
  batching: Required<BatchingOptions>;
};
