import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { decodeMethod, FrameType } from './wire/frames.js';
import type { MethodName } from './wire/index.js';

function without(method: MethodName, frames: Buffer): Buffer {
  const kept: Buffer[] = [];
  for (let at = 0; at < frames.length; ) {
    const frame = frames.subarray(at, at + frames.readUInt32BE(at + 3) + 8);
    if (frame[0] !== FrameType.method || decodeMethod(frame.subarray(7, -1)).name !== method) kept.push(frame);
    at += frame.length;
  }
  return Buffer.concat(kept);
}

/** A TCP proxy on loopback in front of a broker, which can cut, stall and refuse connections. */
export class FaultProxy {
  /** The broker's URL, with the proxy's address. */
  url = '';
  /** While true, new connections are closed at once. */
  refusing = false;
  /** Sees each chunk that a client sends. Returning false cuts every connection, and the chunk is lost. */
  inspect: ((chunk: Buffer) => boolean) | undefined;
  /** Sees each chunk that a client sends. If it returns bytes, the client gets those and its connection ends. */
  answer: ((chunk: Buffer) => Buffer | undefined) | undefined;
  /** Milliseconds that the broker's answers take. */
  latency = 0;
  /** Bytes a second that each client can send. */
  uploadRate = Number.POSITIVE_INFINITY;
  /** A method of the broker's that clients do not get. Set it while the broker sends only small frames. */
  withhold: MethodName | undefined;
  private stalled = false;
  private readonly sockets = new Set<Socket>();
  private readonly clients = new Set<Socket>();
  private readonly server = createServer((client) => this.accept(client));

  private constructor(private readonly upstream: URL) {}

  static async start(brokerUrl: string): Promise<FaultProxy> {
    const proxy = new FaultProxy(new URL(brokerUrl));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    const url = new URL(brokerUrl);
    url.host = `127.0.0.1:${(proxy.server.address() as AddressInfo).port}`;
    proxy.url = url.href;
    return proxy;
  }

  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Cuts one connection, counted from the oldest. */
  cutOne(index: number): void {
    [...this.clients][index]?.destroy();
  }

  /** The broker still hears the clients, and they hear nothing of it until `resume`. */
  mute(): void {
    for (const socket of this.sockets) if (!this.clients.has(socket)) socket.pause();
  }

  /** Cuts every connection, and refuses new ones until `resume`. */
  goDown(): void {
    this.refusing = true;
    this.cut();
  }

  /** Connections stay open, and nothing passes until `resume`. */
  stall(): void {
    this.stalled = true;
    for (const socket of this.sockets) socket.pause();
  }

  resume(): void {
    this.stalled = this.refusing = false;
    for (const socket of this.sockets) socket.resume();
  }

  async close(): Promise<void> {
    this.goDown();
    await new Promise((resolve) => this.server.close(resolve));
  }

  private upload(client: Socket, broker: Socket, chunk: Buffer): void {
    const answer = this.answer?.(chunk);
    if (answer) {
      client.write(answer);
      broker.destroy();
      return;
    }
    broker.write(chunk);
    if (this.uploadRate === Number.POSITIVE_INFINITY) return;
    client.pause();
    setTimeout(() => this.stalled || client.resume(), (1000 * chunk.length) / this.uploadRate);
  }

  private accept(client: Socket): void {
    if (this.refusing) {
      client.destroy();
      return;
    }
    this.clients.add(client);
    const broker = connect(Number(this.upstream.port || 5672), this.upstream.hostname);
    for (const [from, to] of [
      [client, broker],
      [broker, client],
    ] as const) {
      this.sockets.add(from.setNoDelay());
      from.on('data', (chunk) => {
        if (from === client && this.inspect?.(chunk) === false) this.cut();
        else if (from === client) this.upload(client, broker, chunk);
        else if (this.withhold) to.write(without(this.withhold, chunk));
        else if (this.latency > 0) setTimeout(() => to.write(chunk), this.latency);
        else to.write(chunk);
      });
      from.on('error', () => to.destroy());
      from.on('close', () => {
        this.sockets.delete(from);
        this.clients.delete(from);
        to.destroySoon();
      });
      if (this.stalled) from.pause();
    }
  }
}
