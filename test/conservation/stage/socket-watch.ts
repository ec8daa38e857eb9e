import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';

const CHANNELS = ['net.client.socket', 'net.server.socket'];

/** Sees both ends of every connection that this process makes to itself, and so knows when no byte is on its way. */
export class SocketWatch {
  private readonly sockets = new Set<Socket>();
  private readonly peers = new WeakMap<Socket, Socket>();
  private readonly accepted = new WeakSet<Socket>();
  private changes = 0;

  private readonly add = ({ socket }: any, channel): void => {
    if (channel === 'net.server.socket') this.accepted.add(socket);
    this.changes++;
    this.sockets.add(socket);
    socket.once('close', () => {
      this.changes += 1 + socket.bytesRead;
      this.sockets.delete(socket);
    });
  };

  constructor() {
    for (const name of CHANNELS) subscribe(name, this.add);
  }

  /** A number that rises with all traffic, or `undefined` while something is on its way. */
  reading(): number | undefined {
    let total = this.changes;
    for (const socket of this.sockets) {
      total += socket.bytesRead;
      const peer = this.peerOf(socket);
      if (!peer) return undefined;
      // The broker does not read from a publisher that it blocks, and so does not see it leave either.
      if (this.accepted.has(socket) && socket.isPaused()) continue;
      if (socket.destroyed || peer.destroyed || peer.bytesWritten !== socket.bytesRead) return undefined;
    }
    return total;
  }

  close(): void {
    for (const name of CHANNELS) unsubscribe(name, this.add);
  }

  private peerOf(socket: Socket): Socket | undefined {
    if (this.peers.has(socket) || socket.connecting) return this.peers.get(socket);
    const peer = [...this.sockets].find(
      (other) =>
        !this.peers.has(other) &&
        !other.connecting &&
        other.localPort === socket.remotePort &&
        other.remotePort === socket.localPort,
    );
    if (peer) this.peers.set(socket, peer).set(peer, socket);
    return peer;
  }
}
