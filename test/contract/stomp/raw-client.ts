import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import type { Target } from '../../support/target.js';

export type Transport = 'TCP' | 'WebSocket';

export interface RawFrame {
  command: string;
  /** As on the wire, still escaped. */
  headers: Record<string, string>;
  head: string;
  body: Buffer;
  text: string;
}

/** A STOMP client that escapes nothing and checks nothing, so that a test sees the wire. It closes with its test. */
export class RawClient {
  readonly frames: RawFrame[] = [];
  /** Line feeds between frames, apart from the one that follows each frame. */
  heartBeats = 0;
  closed = false;
  connected!: RawFrame;
  write!: (bytes: string | Buffer) => void;
  destroy!: () => void;
  socket;
  private unread = Buffer.alloc(0);
  private receipts = 0;
  private wake = () => {};

  static async open(target: Pick<Target, 'stompPort' | 'webStompUrl'>, transport: Transport = 'TCP') {
    const client = new RawClient();
    const overTcp = transport === 'TCP';
    const socket: any = overTcp
      ? connect({ host: '127.0.0.1', port: target.stompPort, noDelay: true })
      : new WebSocket(target.webStompUrl, { skipUTF8Validation: true });
    client.socket = socket;
    client.write = (bytes) => (overTcp ? socket.write(bytes) : socket.send(bytes));
    client.destroy = () => (overTcp ? socket.destroy() : socket.terminate());
    socket.on(overTcp ? 'data' : 'message', (bytes) => client.read(bytes));
    socket.on('error', () => {});
    socket.on('close', () => {
      client.closed = true;
      client.wake();
    });
    onTestFinished(() => void client.destroy());
    await once(socket, overTcp ? 'connect' : 'open');
    return client;
  }

  static async connect(target, transport: Transport = 'TCP', headers = {}) {
    const client = await RawClient.open(target, transport);
    client.send('CONNECT', { 'accept-version': '1.2', login: 'guest', passcode: 'guest', ...headers });
    client.connected = await client.next('CONNECTED');
    return client;
  }

  send(command: string, headers = {}, body: string | Buffer = '') {
    const lines = Object.entries(headers).flatMap(([name, value]) => (value === undefined ? [] : `${name}:${value}\n`));
    const head = `${command}\n${lines.join('')}\n`;
    this.write(typeof body === 'string' ? `${head}${body}\0` : Buffer.concat([Buffer.from(head), body, Buffer.of(0)]));
  }

  /** Sends a frame and waits for its receipt. */
  async call(command: string, headers = {}, body: string | Buffer = '') {
    const receipt = `r${++this.receipts}`;
    this.send(command, { ...headers, receipt }, body);
    expect((await this.next('RECEIPT')).headers['receipt-id']).toBe(receipt);
  }

  /** Sends a frame and waits for the ERROR that answers it. */
  async refused(command: string, headers = {}, body = '') {
    this.send(command, headers, body);
    const error = await this.next('ERROR');
    return [error.headers.message, error.text];
  }

  /** The oldest unread frame with this command. An ERROR or the end of the connection fails the wait. */
  async next(command = 'MESSAGE'): Promise<RawFrame> {
    for (;;) {
      const index = this.frames.findIndex((frame) => frame.command === command);
      if (index >= 0) return this.frames.splice(index, 1)[0]!;
      const error = this.frames.find((frame) => frame.command === 'ERROR');
      if (error) throw new Error(`Expected ${command}, got ERROR ${error.headers.message}: ${error.text}`);
      if (this.closed) throw new Error(`Expected ${command}, but the connection closed`);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  async take(count: number): Promise<RawFrame[]> {
    const messages: RawFrame[] = [];
    while (messages.length < count) messages.push(await this.next());
    return messages;
  }

  async texts(count: number): Promise<string[]> {
    return (await this.take(count)).map((message) => message.text);
  }

  async disconnect() {
    this.send('DISCONNECT');
    await this.expectClose();
  }

  async expectClose() {
    await expect.poll(() => this.closed).toBe(true);
  }

  private read(bytes: Buffer) {
    this.unread = Buffer.concat([this.unread, bytes]);
    for (;;) {
      for (; this.unread[0] === 0x0a; this.heartBeats++) this.unread = this.unread.subarray(1);
      const headEnd = this.unread.indexOf('\n\n');
      if (headEnd < 0) break;
      const head = this.unread.toString('utf8', 0, headEnd);
      const [command, ...lines] = head.split('\n');
      const headers = Object.fromEntries(lines.reverse().map((line) => line.split(':')));
      const bodyEnd = headEnd + 2 + Number(headers['content-length'] ?? 0);
      if (this.unread.length < bodyEnd + 2) break;
      const body = this.unread.subarray(headEnd + 2, bodyEnd);
      this.frames.push({ command: command!, headers, head, body, text: body.toString() });
      this.unread = this.unread.subarray(bodyEnd + 2);
    }
    this.wake();
  }
}
