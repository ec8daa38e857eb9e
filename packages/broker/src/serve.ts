import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import { bindPort } from './bind-port.js';
import type { Listener } from './listener.js';
import type { BrokerModel } from './model/model.js';

/**
 * Binds a server, and keeps track of its sockets so that closing leaves none. Clients then have `grace` milliseconds
 * to leave by themselves.
 */
export async function serve(
  server: Server,
  { model }: { readonly model: BrokerModel },
  { host, port }: { readonly host: string; readonly port: number },
  flag: string,
  grace = 0,
): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    // A reset is a client's way of leaving, and 'close' follows it.
    socket.on('error', () => {});
  });
  const boundPort = await bindPort(server, host, port, flag);
  server.on('error', (error) => model.logger.error(`Cannot accept a connection: ${error.message}`));
  return {
    port: boundPort,
    async close(): Promise<void> {
      const cutOff = setTimeout(() => {
        for (const socket of sockets) socket.destroy();
      }, grace);
      await once(server.close(), 'close');
      clearTimeout(cutOff);
    },
  };
}
