import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A TCP proxy on loopback in front of a broker, which can cut, stall and refuse connections. */
export class FaultProxy {
  /** The broker's URL, with the proxy's address. */
  url = '';
  /** While true, new connections are closed at once. */
  refusing = false;
  /** Sees each chunk that a client sends. Returning false cuts every connection, and the chunk is lost. */
  inspect: ((chunk: Buffer) => boolean) | undefined;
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
