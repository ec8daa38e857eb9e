import type { Access } from './access/index.js';
import type { BrokerLogger } from './model/logger.js';
import type { BrokerModel } from './model/model.js';

export type ListenerProtocol = 'amqp' | 'amqp/ssl' | 'http' | 'stomp' | 'http/web-stomp';

/** What a protocol adapter is given of its broker. */
export interface ListenerContext {
  readonly model: BrokerModel;
  readonly access: Access;
  readonly logger: BrokerLogger;
  /** The listeners that are open so far, under RabbitMQ's names for their protocols. */
  readonly listeners: readonly { readonly protocol: ListenerProtocol; readonly host: string; readonly port: number }[];
}

export interface ListenerOptions {
  readonly host: string;
  readonly port: number;
  readonly allowedOrigins: readonly string[];
}

export interface Listener {
  /** The port that was taken. */
  readonly port: number;
  /** Called once every session has been killed. Resolves when the port is free and no socket is left. */
  close(): Promise<void>;
}

/** What each adapter exports as `listen`. */
export type Listen = (context: ListenerContext, options: ListenerOptions) => Promise<Listener>;
