import { createServer, type Server, type Socket } from 'node:net';
import { BrokerStartError } from '../bind-port.js';
import type { Listener } from '../listener.js';
import type { BrokerModel } from '../model/model.js';
import type { TlsOptions } from '../options.js';
import { serve } from '../serve.js';
import { Connection } from './connection.js';

/** How long clients have to answer `connection.close` when the broker stops. */
const SHUTDOWN_GRACE = 500;

export function listenAmqp(model: BrokerModel, host: string, port: number): Promise<Listener> {
  const server = createServer({ noDelay: true }, (socket) => new Connection(socket, model));
  return serve(server, { model }, { host, port }, '--port', SHUTDOWN_GRACE);
}

export async function listenAmqps(model: BrokerModel, host: string, options: TlsOptions): Promise<Listener> {
  const tls = await import('node:tls');
  const { port = 5671, ...given } = options;
  const defaults = {
    noDelay: true,
    requestCert: given.ca !== undefined,
    handshakeTimeout: model.limits.handshakeTimeout,
  };
  let server: Server;
  try {
    server = tls.createServer({ ...defaults, ...given }, (socket) => new Connection(socket, model));
  } catch (cause) {
    throw new BrokerStartError(`Cannot use the TLS certificate or key: ${(cause as Error).message}`, { cause });
  }
  server.on('tlsClientError', (error: Error, socket: Socket) => {
    model.logger.warn(`A TLS handshake failed: ${error.message.trim()}`);
    socket.destroy();
  });
  return serve(server, { model }, { host, port }, '--tls-port', SHUTDOWN_GRACE);
}
