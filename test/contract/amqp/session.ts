import { type ChannelModel, type ConfirmChannel, type ConsumeMessage, connect, type Options } from 'amqplib';
import { afterAll, afterEach, beforeEach, expect } from 'vitest';
import { rabbitmqVersion, unique, useTarget } from '../../support/target.js';
import { type Fields, Wire } from '../../support/wire/index.js';

export const onRabbitmq3 = rabbitmqVersion?.startsWith('3.') ?? false;

export const bodies = (messages: { content: Buffer }[]) => messages.map((message) => message.content.toString());

/** Gives each test of a file a connection and a confirm channel, and at the end removes what they declared. */
export function useSession(): Session {
  const session = new Session(useTarget());
  beforeEach(() => session.begin());
  afterEach(() => session.end());
  // A bundled broker goes with the file.
  if (rabbitmqVersion) afterAll(() => session.removeDeclared());
  return session;
}

class Session {
  connection!: ChannelModel;
  channel!: ConfirmChannel;
  private connections: ChannelModel[] = [];
  private wires: Wire[] = [];
  private queues: string[] = [];
  private exchanges: string[] = [];

  constructor(private readonly target: { url: string }) {}

  get url() {
    return this.target.url;
  }

  async begin() {
    this.connection = await this.connect();
    this.channel = await this.openChannel();
  }

  async end() {
    for (const wire of this.wires.splice(0)) wire.socket.destroy();
    // Some tests have the broker close a connection.
    await Promise.allSettled(this.connections.splice(0).map((connection) => connection.close()));
  }

  async removeDeclared() {
    const wire = await Wire.open(this.url);
    for (const queue of this.queues.splice(0)) await wire.call(1, 'queue.delete', { queue });
    for (const exchange of this.exchanges.splice(0)) await wire.call(1, 'exchange.delete', { exchange });
    await wire.close();
  }

  async connect() {
    const connection = await connect(this.url, { noDelay: true });
    connection.on('error', () => {});
    this.connections.push(connection);
    return connection;
  }

  async openChannel(connection = this.connection) {
    return (await connection.createConfirmChannel()).on('error', () => {});
  }

  /** A raw connection with channel 1 open. */
  async wire(overrides?: Fields) {
    this.wires.push(await Wire.open(this.url, overrides));
    return this.wires.at(-1)!;
  }

  /** A raw connection that has sent nothing yet. */
  socket() {
    this.wires.push(new Wire(this.url));
    return this.wires.at(-1)!;
  }

  async queue(args: Fields = {}, options: Options.AssertQueue = {}) {
    const { queue } = await this.channel.assertQueue(unique('q'), { arguments: args, ...options });
    this.queues.push(queue);
    return queue;
  }

  async exchange(type: string, options?: Options.AssertExchange) {
    const { exchange } = await this.channel.assertExchange(unique('x'), type, options);
    this.exchanges.push(exchange);
    return exchange;
  }

  async boundQueue(exchange: string, pattern = '', bindingArguments?: Fields) {
    const queue = await this.queue();
    await this.channel.bindQueue(queue, exchange, pattern, bindingArguments);
    return queue;
  }

  /** Resolves with whether the broker acked. */
  publish(exchange: string, routingKey: string, body: string | Buffer, options: Options.Publish = {}) {
    return new Promise<boolean>((resolve) => {
      this.channel.publish(exchange, routingKey, Buffer.from(body), options, (error) => resolve(!error));
    });
  }

  async fill(queue: string, ...texts: string[]) {
    for (const text of texts) expect(await this.publish('', queue, text)).toBe(true);
  }

  /** Gets one message without acking it, waiting until there is one. */
  async next(queue: string, channel = this.channel) {
    let message;
    await expect.poll(async () => (message = await channel.get(queue))).toBeTruthy();
    return message as ConsumeMessage;
  }

  async drain(queue: string) {
    const messages = [];
    for (;;) {
      const message = await this.channel.get(queue, { noAck: true });
      if (!message) return messages;
      messages.push(message);
    }
  }

  async texts(queue: string) {
    return bodies(await this.drain(queue));
  }

  async depth(queue: string) {
    return (await this.channel.checkQueue(queue)).messageCount;
  }

  /** Gives a list that grows with each delivery. */
  async consume(queue: string, options: Options.Consume = {}, channel = this.channel) {
    const received: ConsumeMessage[] = [];
    await channel.consume(queue, (message) => message && received.push(message), options);
    return received;
  }

  /** Does something wrong on a channel of its own, and gives the code and text that the broker closed it with. */
  async refusal(action: (channel: ConfirmChannel) => unknown, connection = this.connection) {
    const channel = await this.openChannel(connection);
    const closed = new Promise<Error>((resolve) => channel.once('error', resolve));
    await Promise.allSettled([action(channel)]);
    await expect(async () => channel.checkExchange('amq.direct'), 'the channel should close').rejects.toThrow();
    const [, code, text] = /(\d{3}) \(.*?\) with message "(.*)"$/s.exec((await closed).message)!;
    return `${code} ${text}`;
  }

  async exists(kind: 'queue' | 'exchange', name: string) {
    const wire = await Wire.open(this.url);
    const { fields } = await wire.call(1, `${kind}.declare`, { [kind]: name, passive: true });
    await wire.close();
    return fields.replyCode !== 404;
  }
}

/** The next closing of a channel or of the connection, as `name code text`. */
export async function closing(wire: Wire) {
  const { name, fields } = await wire.take((it) => it.name.endsWith('.close'));
  return name === 'end' ? name : `${name} ${fields.replyCode} ${fields.replyText}`;
}
