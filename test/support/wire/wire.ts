import { connect, type Socket } from 'node:net';
import { decodeHeader, decodeMethod, FrameType, frameMax, methodFrame } from './frames.js';
import type { MethodName } from './methods.js';
import type { Fields } from './values.js';

/** A method from the broker, with its content if it has any, or the end of the socket. */
export interface Received {
  channel: number;
  name: MethodName | 'end';
  fields: Fields;
  properties?: Fields;
  /** The payload of the header frame, for what decoding would lose. */
  header?: Buffer;
  body?: Buffer;
}

export const protocolHeader = Buffer.from('AMQP\0\0\x09\x01');
const withContent = ['basic.deliver', 'basic.get-ok', 'basic.return'];
const capabilities = { consumer_cancel_notify: true, authentication_failure_close: true, 'connection.blocked': true };

/** An AMQP client that sends whatever it is told to, and hides nothing that it receives. */
export class Wire {
  /** What has arrived and was not yet taken, in order. */
  readonly inbox: Received[] = [];
  readonly socket: Socket;
  heartbeats = 0;
  largestFrame = 0;
  private unread: Buffer = Buffer.alloc(0);
  private readonly incomplete = new Map<number, Received & { bodySize?: number }>();
  private wake?: () => void;

  constructor(private readonly url: string) {
    const { hostname, port } = new URL(url);
    this.socket = connect({ host: hostname, port: Number(port || 5672), noDelay: true });
    this.socket.on('data', (chunk) => this.receive(chunk));
    // A reset shows as the end.
    this.socket.on('error', () => {});
    this.socket.on('close', () => this.arrive({ channel: 0, name: 'end', fields: {} }));
  }

  /** Connects and opens channel 1. `overrides` replace fields of `start-ok`, `tune-ok` and `open`. */
  static async open(url: string, overrides: Fields = {}): Promise<Wire> {
    const wire = new Wire(url);
    const { name, fields } = await wire.handshake(overrides);
    if (name !== 'connection.open-ok') throw new Error(`The handshake ended in ${name} ${JSON.stringify(fields)}`);
    await wire.call(1, 'channel.open');
    return wire;
  }

  /** Goes as far through the handshake as the broker allows, and gives its last answer. */
  async handshake(overrides: Fields = {}): Promise<Received> {
    const { username, password, pathname } = new URL(this.url);
    const response = decodeURIComponent(`\0${username || 'guest'}\0${password || 'guest'}`);
    const vhost = decodeURIComponent(pathname.slice(1)) || '/';
    this.socket.write(protocolHeader);
    await this.take();
    const login = { clientProperties: { capabilities }, mechanism: 'PLAIN', response, locale: 'en_US' };
    this.send(0, 'connection.start-ok', { ...login, ...overrides });
    const tune = await this.take();
    if (tune.name !== 'connection.tune') return tune;
    this.send(0, 'connection.tune-ok', { channelMax: tune.fields.channelMax, frameMax, ...overrides });
    return this.call(0, 'connection.open', { vhost, ...overrides });
  }

  send(channel: number, name: MethodName, fields?: Fields): void {
    this.socket.write(methodFrame(channel, name, fields));
  }

  /** Sends a method and takes its answer, or whatever closed the channel or the connection. */
  call(channel: number, name: MethodName, fields?: Fields): Promise<Received> {
    this.send(channel, name, fields);
    const answers = [`${name}-ok`, `${name}-empty`, 'channel.close'];
    return this.take((it) => it.name === 'connection.close' || (it.channel === channel && answers.includes(it.name)));
  }

  /** Takes the first arrival that is `wanted`, waiting for it. The end matches every time. One caller at a time. */
  async take(wanted: (received: Received) => boolean = () => true): Promise<Received> {
    for (;;) {
      const index = this.inbox.findIndex((it) => it.name === 'end' || wanted(it));
      if (index >= 0) return this.inbox[index]!.name === 'end' ? this.inbox[index]! : this.inbox.splice(index, 1)[0]!;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  async close(): Promise<void> {
    await this.call(0, 'connection.close', { replyCode: 200 });
    this.socket.destroy();
  }

  private receive(chunk: Buffer): void {
    this.unread = Buffer.concat([this.unread, chunk]);
    while (this.unread.length >= 7) {
      const bytes = this.unread;
      const length = bytes.readUInt32BE(3) + 8;
      if (bytes.length < length) return;
      this.unread = bytes.subarray(length);
      this.largestFrame = Math.max(this.largestFrame, length);
      this.onFrame(bytes[0]!, bytes.readUInt16BE(1), bytes.subarray(7, length - 1));
    }
  }

  private onFrame(type: number, channel: number, payload: Buffer): void {
    if (type === FrameType.heartbeat) this.heartbeats++;
    else if (type === FrameType.method) {
      const method = { channel, ...decodeMethod(payload) };
      if (withContent.includes(method.name)) this.incomplete.set(channel, { ...method, body: Buffer.alloc(0) });
      else this.arrive(method);
    } else {
      const message = this.incomplete.get(channel)!;
      if (type === FrameType.header) Object.assign(message, decodeHeader(payload), { header: payload });
      else message.body = Buffer.concat([message.body!, payload]);
      if (message.body!.length === message.bodySize) this.arrive(message);
    }
  }

  private arrive(received: Received): void {
    this.inbox.push(received);
    this.wake?.();
  }
}
