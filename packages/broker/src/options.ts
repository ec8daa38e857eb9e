import type { TlsOptions as NodeTlsOptions } from 'node:tls';
import type { Clock } from '#conventions';
import type { ExchangeType } from './model/exchanges/exchange-type.js';
import type { Limits } from './model/limits.js';
import type { BrokerLogger } from './model/logger.js';

/**
 * What Node's `tls.createServer` takes, `cert` and `key` at least, and a port. With `ca`, a client must show a
 * certificate that it signed, unless `rejectUnauthorized` is false.
 */
export interface TlsOptions extends NodeTlsOptions {
  /** The AMQPS port. Default: 5671. */
  port?: number;
}

export interface BrokerOptions extends Partial<Limits> {
  /** The AMQP port. 0 takes a free one, as for every port here. Default: 5672. */
  port?: number;
  /** The address that every listener binds. Default: `127.0.0.1`. */
  host?: string;
  /** Where durable state is kept. Default: none, so that everything is in memory and gone after `close`. */
  dataDir?: string;
  /** A RabbitMQ `definitions.json` to load at start: its path, or its content as an object. Default: none. */
  definitions?: string | object;
  /** The port of the HTTP API and the console. Default: not opened. */
  managementPort?: number;
  /** The port of STOMP over TCP. Default: not opened. */
  stompPort?: number;
  /** The port of STOMP over WebSocket. Default: not opened. */
  webStompPort?: number;
  /** Further web origins whose pages may use the HTTP API and Web STOMP. Default: none. */
  allowedOrigins?: readonly string[];
  /** Opens an AMQPS port beside the plain one. Default: not opened. */
  tls?: TlsOptions;
  /** Whether the `x-delayed-message` exchange type exists. Without it the broker is like a stock RabbitMQ. Default: true. */
  delayedExchange?: boolean;
  /** Exchange types of your own. Default: none. */
  exchangeTypes?: readonly ExchangeType[];
  /** The time that delays, TTLs and the ack timeout follow, but not heartbeats. Default: the system's clock. */
  clock?: Clock;
  /**
   * An object with `info`, `warn` and `error`. Default: warnings and errors go to standard error, and nothing else is
   * logged.
   */
  logger?: BrokerLogger;
}
