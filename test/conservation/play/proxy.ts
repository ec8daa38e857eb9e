import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { FrameType, methodFrame, protocolHeader } from '../../support/wire/index.js';
import { methodByName } from '../../support/wire/methods.js';
import type { ConnectionTap } from './tap.js';

const FRAME_HEAD = 7;
const PUBLISH = methodByName.get('basic.publish')!.id;

/** Passes whole frames from one socket to `take`, and writes them out together. */
function readFrames(from: Socket, to: Socket, take: (frame: Buffer) => void): void {
  let rest: Buffer = Buffer.alloc(0);
  from.on('data', (chunk) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    to.cork();
    while (rest.length > FRAME_HEAD && !from.destroyed) {
      const length = rest[0] === protocolHeader[0] ? protocolHeader.length : FRAME_HEAD + rest.readUInt32BE(3) + 1;
      if (rest.length < length) break;
      take(rest.subarray(0, length));
      rest = rest.subarray(length);
    }
    to.uncork();
  });
}

/** One connection through the proxy. */
class Line {
  /** Whether it has published during the present alarm. */
  blocked = false;
  private withheld: Buffer[] = [];

  constructor(
    private readonly proxy: FrameProxy,
    private readonly client: Socket,
    private readonly broker: Socket,
    readonly tap: ConnectionTap,
  ) {
    readFrames(client, broker, (frame) => this.fromClient(frame));
    readFrames(broker, client, (frame) => {
      proxy.frames++;
      tap.fromBroker(frame);
      client.write(frame);
    });
    for (const socket of [client, broker]) socket.on('error', () => {});
    client.on('close', () => this.cut());
    broker.on('close', () => client.destroySoon());
  }

  cut(): void {
    this.proxy.lines.delete(this);
    this.tap.ended();
    this.client.destroy();
    // What was passed on before this moment still arrives.
    this.broker.uncork();
    this.broker.destroy();
  }

  unblock(): void {
    if (this.withheld.length > 0) this.client.write(methodFrame(0, 'connection.unblocked'));
    this.blocked = false;
    for (const frame of this.withheld.splice(0)) this.pass(frame);
  }

  private fromClient(frame: Buffer): void {
    const { proxy } = this;
    const method = frame[0] === FrameType.method ? frame.readUInt32BE(FRAME_HEAD) : undefined;
    proxy.frames++;
    if (method !== undefined) proxy.onMethod?.();
    if (this.client.destroyed) return;
    if (method === PUBLISH && proxy.alarm.raised) this.blocked = true;
    if (!this.blocked || !proxy.alarm.acted) this.pass(frame);
    else if (this.withheld.push(frame) === 1) {
      this.client.write(methodFrame(0, 'connection.blocked', { reason: 'low on memory' }));
    }
  }

  private pass(frame: Buffer): void {
    this.tap.fromClient(frame);
    this.broker.write(frame);
  }
}

/**
 * Stands between one process and the broker. Unlike `FaultProxy` it works frame by frame, so that it can show a tap
 * both directions, cut between any two frames, and block publishers as a broker does.
 */
export class FrameProxy {
  url = '';
  frames = 0;
  /** Called before each method that the client sends. If it cuts, that method is lost. */
  onMethod: (() => void) | undefined;
  readonly lines = new Set<Line>();
  private down = false;
  private readonly server = createServer({ noDelay: true }, (client) => this.accept(client));

  constructor(
    private readonly brokerUrl: URL,
    /** `acted`: the broker knows nothing of it. */
    readonly alarm: { raised: boolean; acted: boolean },
    private readonly newTap: () => ConnectionTap,
  ) {}

  async listen(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const url = new URL(this.brokerUrl);
    url.port = String((this.server.address() as AddressInfo).port);
    this.url = url.href;
  }

  /** Cuts every connection, or only one, counted from the oldest. */
  cut(only?: number): void {
    for (const [index, line] of [...this.lines].entries()) if ((only ?? index) === index) line.cut();
  }

  /** Cuts for good. The port stays taken until `close`, so that the client cannot reach another proxy there. */
  goDown(): void {
    this.down = true;
    this.cut();
  }

  close(): void {
    this.goDown();
    this.server.close();
  }

  private accept(client: Socket): void {
    if (this.down) return void client.destroy();
    const broker = connect({ host: this.brokerUrl.hostname, port: Number(this.brokerUrl.port), noDelay: true });
    this.lines.add(new Line(this, client, broker, this.newTap()));
  }
}
