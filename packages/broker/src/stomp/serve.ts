import { once } from 'node:events';
import type { Server, Socket } from 'node:net';
import { bindPort } from '../bind-port.js';
import type { Listener, ListenerContext, ListenerOptions } from '../listener.js';

/** Binds a server, and keeps track of its sockets so that closing leaves none. */
export async function serve(
  server: Server,
  { model }: ListenerContext,
  { host, port }: ListenerOptions,
  flag: string,
): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
    // A reset is a client's way of leaving, and 'close' follows it.
    socket.on('error', () => {});
  });
  const boundPort = await bindPort(server, host, port, flag);
  server.on('error', (error) => model.report(error));
  return {
    port: boundPort,
    async close(): Promise<void> {
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, 'close');
    },
  };
}
