import { once } from 'node:events';
import { connect } from 'node:net';
import { WebSocket } from 'ws';

/** A STOMP client that only counts frames, by their NULs, so that the broker is what gets measured. */
export class Peer {
  frames = 0;
  onBytes: (bytes: Buffer) => void = () => {};
  private awaited: { count: number; resolve: () => void } | undefined;

  private constructor(readonly write: (frames: string | Buffer) => void) {}

  /** `address` is a TCP port, or a WebSocket URL. */
  static async connect(address: number | string): Promise<Peer> {
    let peer: Peer;
    if (typeof address === 'number') {
      const socket = connect({ host: '127.0.0.1', port: address, noDelay: true });
      peer = new Peer((frames) => socket.write(frames));
      socket.on('data', (bytes) => peer.read(bytes));
    } else {
      const socket = new WebSocket(address, { perMessageDeflate: false });
      peer = new Peer((frames) => socket.send(frames));
      await once(socket, 'open');
      socket.on('message', (bytes: Buffer) => peer.read(bytes));
    }
    await peer.call('CONNECT\naccept-version:1.2');
    return peer;
  }

  /** Sends a frame that one frame answers, and leaves that answer out of the count. */
  async call(head: string): Promise<void> {
    this.write(`${head}\nreceipt:r\n\n\0`);
    await this.reaches(this.frames + 1);
    this.frames--;
  }

  async reaches(count: number): Promise<void> {
    if (this.frames >= count) return;
    await new Promise<void>((resolve) => {
      this.awaited = { count, resolve };
    });
  }

  private read(bytes: Buffer): void {
    if (bytes.includes('ERROR\n')) throw new Error(bytes.toString());
    for (let at = bytes.indexOf(0); at >= 0; at = bytes.indexOf(0, at + 1)) this.frames++;
    this.onBytes(bytes);
    if (this.awaited && this.frames >= this.awaited.count) this.awaited.resolve();
  }
}
