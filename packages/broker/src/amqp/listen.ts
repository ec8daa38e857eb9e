import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { BrokerStartError, bindPort } from '../bind-port.js';
import type { Listener } from '../listener.js';
import type { BrokerModel } from '../model/model.js';
import type { TlsOptions } from '../options.js';
import { Connection } from './connection.js';

/** How long clients have to answer `connection.close` when the broker stops. */
const SHUTDOWN_GRACE = 500;

export function listenAmqp(model: BrokerModel, host: string, port: number): Promise<Listener> {
  return serve(createServer({ noDelay: true }), 'connection', model, host, port, '--port');
}

export async function listenAmqps(model: BrokerModel, host: string, options: TlsOptions): Promise<Listener> {
  const tls = await import('node:tls');
  const { port = 5671, ...context } = options;
  const { handshakeTimeout } = model.limits;
  let server: Server;
  try {
    server = tls.createServer({ noDelay: true, requestCert: options.ca !== undefined, handshakeTimeout, ...context });
  } catch (cause) {
    throw new BrokerStartError(`Cannot use the TLS certificate or key: ${(cause as Error).message}`, { cause });
  }
  server.on('tlsClientError', (error: Error, socket: Socket) => {
    model.logger.warn(`A TLS handshake failed: ${error.message.trim()}`);
    socket.destroy();
  });
  return serve(server, 'secureConnection', model, host, port, '--tls-port');
}

async function serve(
  server: Server,
  event: 'connection' | 'secureConnection',
  model: BrokerModel,
  host: string,
  port: number,
  flag: string,
): Promise<Listener> {
  const sockets = new Map<Socket, Connection | undefined>();
  const track = (socket: Socket, connection?: Connection): void => {
    sockets.set(socket, connection);
    socket.on('close', () => sockets.delete(socket));
  };
  server.on(event, (socket: Socket) => {
    if (model.closing) socket.destroy();
    else track(socket, new Connection(socket, model));
  });
  if (event === 'secureConnection') server.on('connection', track);
  const boundPort = await bindPort(server, host, port, flag);
  server.on('error', (error) => model.logger.error(`Cannot accept a connection: ${error.message}`));
  return {
    port: boundPort,
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      for (const connection of sockets.values()) connection?.shutDown();
      const grace = setTimeout(() => {
        for (const socket of sockets.keys()) socket.destroy();
      }, SHUTDOWN_GRACE);
      await closed;
      clearTimeout(grace);
    },
  };
}
