import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import type { Reading } from './test-broker.js';

interface Wire {
  client?: Socket;
  server?: Socket;
  /** One end has closed, and the other is about to. */
  broken?: boolean;
}

const CLIENTS = 'net.client.socket';
const SERVERS = 'net.server.socket';

/**
 * Both ends of each connection to a private broker. With both in one process, it is known to the byte what is still
 * on its way. Node announces its sockets, so this also covers a client that the test has opened itself.
 */
export class Wires {
  private readonly addresses = new Set<string>();
  /** By the two ports. */
  private readonly wires = new Map<string, Wire>();
  /** What the wires that are gone add to the count of progress. */
  private past = 0;

  constructor() {
    subscribe(CLIENTS, this.onClient);
    subscribe(SERVERS, this.onServer);
  }

  watch(host: string, port: number): void {
    this.addresses.add(`${host}:${port}`);
  }

  /** `unread` are the sockets that a broker leaves unread on purpose. */
  read(unread: ReadonlySet<unknown>): Reading {
    const busy = new Set<string>();
    let progress = this.past;
    for (const { client, server, broken } of this.wires.values()) {
      progress += trafficOf(client) + trafficOf(server);
      // The other end of a lone server socket is in another process.
      if (!client && !broken) continue;
      if (!client || !server || client.destroyed || server.destroyed) busy.add('a connection is opening or closing');
      else if (isUnderWay(server, client)) busy.add('data is on its way from the broker');
      else if (isUnderWay(client, server) && !unread.has(server)) busy.add('data is on its way to the broker');
    }
    return { busy: [...busy], progress };
  }

  cut(): void {
    for (const { server } of this.wires.values()) server?.destroy();
  }

  close(): void {
    unsubscribe(CLIENTS, this.onClient);
    unsubscribe(SERVERS, this.onServer);
  }

  private readonly onClient = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    socket.once('connect', () =>
      this.add('client', socket, `${socket.remoteAddress}:${socket.remotePort}`, socket.localPort),
    );
  };

  private readonly onServer = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    this.add('server', socket, `${socket.localAddress}:${socket.localPort}`, socket.remotePort);
  };

  private add(end: 'client' | 'server', socket: Socket, brokerAddress: string, clientPort: number | undefined): void {
    if (!this.addresses.has(brokerAddress)) return;
    const key = `${brokerAddress}:${clientPort}`;
    const wire = this.wires.get(key) ?? {};
    wire[end] = socket;
    this.wires.set(key, wire);
    socket.once('close', () => {
      this.past += trafficOf(socket) + 1;
      wire[end] = undefined;
      if (!wire.client && !wire.server) this.wires.delete(key);
      else wire.broken = true;
    });
  }
}

function trafficOf(socket: Socket | undefined): number {
  return socket ? socket.bytesRead + socket.bytesWritten : 0;
}

/** `bytesWritten` includes what the sender still buffers, and `bytesRead` what the receiver does. */
function isUnderWay(from: Socket, to: Socket): boolean {
  return from.bytesWritten !== to.bytesRead || to.readableLength > 0;
}
