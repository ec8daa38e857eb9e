import type { Channel as RawChannel, Message as RawMessage } from 'amqplib';
import { AmqpError, messageOf } from '../errors.js';
import { type Message, wireFormOf } from '../message.js';
import { ignore } from '../support/async.js';
import type { Binding } from '../topology/binding.js';
import type { Arguments } from '../topology/declarable.js';
import type { Exchange } from '../topology/exchange.js';
import type { Queue } from '../topology/queue.js';
import {
  callTx,
  deliveryWith,
  encodePublish,
  isUseAfterClose,
  onConfirm,
  outflowOf,
  sendMessage,
} from './amqplib-internals.js';
import { sendCopy } from './exact-copy.js';
import { CONNECTION_LOST, refusalIn } from './refusal.js';
import { RepeatedPublishes } from './repeated-publish.js';
import { type Publication, toFields, toMessage, toTable } from './wire.js';

export interface QueueInfo {
  name: string;
  /** Messages ready for delivery. Those delivered and not yet acknowledged are not counted. */
  messageCount: number;
  consumerCount: number;
}

export interface ConsumeOptions {
  noAck?: boolean;
  exclusive?: boolean;
  priority?: number;
  arguments?: Arguments;
}

export interface PublishObserver {
  confirmed(tag: number, multiple: boolean, accepted: boolean): void;
  returned(exchange: string, routingKey: string, messageId: string | undefined, body: Buffer): void;
  drained(): void;
}

/** An AMQP channel in Springhare's types. Every call fails with an `AmqpError`. */
export class Channel {
  /** Why the channel is closed, once it is. */
  failure: AmqpError | undefined;
  private closing = false;
  private repeated: RepeatedPublishes | undefined;

  constructor(private readonly raw: RawChannel) {
    raw.on('error', (error: Error) => {
      this.failure ??= refusalIn(error);
    });
    raw.once('close', () => {
      this.failure ??= new AmqpError(CONNECTION_LOST, 'The connection to the broker was lost.');
    });
  }

  get open(): boolean {
    return !this.failure && !this.closing;
  }

  onClosed(listener: (failure: AmqpError) => void): void {
    // amqplib closes the channels before it reports the connection, and the listener must see both as closed.
    this.raw.once('close', () => queueMicrotask(() => listener(this.failure as AmqpError)));
  }

  async close(): Promise<void> {
    if (!this.open) return;
    this.closing = true;
    await this.call(() => this.raw.close()).catch(ignore);
  }

  /**
   * An ack timeout closes a consumer's channel, and an auto-delete queue would go with all its messages. An exclusive one
   * goes with its connection anyway, so its listener deletes it instead when it stops.
   */
  async declareQueue({ name, durable, exclusive, autoDelete, arguments: values }: Queue): Promise<void> {
    await this.call(() =>
      this.raw.assertQueue(name, {
        durable,
        exclusive,
        autoDelete: autoDelete && !exclusive,
        arguments: toTable(values),
      }),
    );
  }

  async checkQueue(name: string): Promise<QueueInfo> {
    const { messageCount, consumerCount } = await this.call(() => this.raw.checkQueue(name));
    return { name, messageCount, consumerCount };
  }

  async deleteQueue(name: string, options: { ifUnused?: boolean; ifEmpty?: boolean }): Promise<number> {
    return (await this.call(() => this.raw.deleteQueue(name, options))).messageCount;
  }

  async purgeQueue(name: string): Promise<number> {
    return (await this.call(() => this.raw.purgeQueue(name))).messageCount;
  }

  async declareExchange(exchange: Exchange, type: string = exchange.type, more: Arguments = {}): Promise<void> {
    const { name, durable, autoDelete, internal } = exchange;
    const values = { ...exchange.arguments, ...more };
    await this.call(() =>
      this.raw.assertExchange(name, type, { durable, autoDelete, internal, arguments: toTable(values) }),
    );
  }

  async checkExchange(name: string): Promise<void> {
    await this.call(() => this.raw.checkExchange(name));
  }

  async deleteExchange(name: string, options: { ifUnused?: boolean }): Promise<void> {
    await this.call(() => this.raw.deleteExchange(name, options));
  }

  async bind(binding: Binding): Promise<void> {
    await this.changeBinding(binding.destinationType === 'queue' ? 'bindQueue' : 'bindExchange', binding);
  }

  async unbind(binding: Binding): Promise<void> {
    await this.changeBinding(binding.destinationType === 'queue' ? 'unbindQueue' : 'unbindExchange', binding);
  }

  async prefetch(count: number): Promise<void> {
    await this.call(() => this.raw.prefetch(count));
  }

  /** A round trip that needs no permission. It lifts the prefetch limit for later consumers on this channel. */
  ping(): Promise<void> {
    return this.prefetch(0);
  }

  /** Resolves to the consumer's tag. `deliver` gets `null` when the broker cancels the consumer. */
  async consume(queue: string, options: ConsumeOptions, deliver: (message: Message | null) => void): Promise<string> {
    const onMessage = (raw: RawMessage | null): void => deliver(raw && toMessage(raw, queue));
    return (await this.call(() => this.raw.consume(queue, onMessage, options))).consumerTag;
  }

  async cancel(consumerTag: string): Promise<void> {
    await this.call(() => this.raw.cancel(consumerTag));
  }

  /** The message stays the broker's until it is acknowledged. */
  async get(queue: string): Promise<Message | null> {
    const raw = await this.call(() => this.raw.get(queue));
    return raw ? toMessage(raw, queue) : null;
  }

  /** Does nothing on a closed channel: the broker has taken the message back already. */
  ack(tag: number, multiple: boolean = false): void {
    if (this.open) this.raw.ack(deliveryWith(tag), multiple);
  }

  /** Does nothing on a closed channel. */
  reject(tag: number, requeue: boolean): void {
    if (this.open) this.raw.reject(deliveryWith(tag), requeue);
  }

  /** Puts a message back. Unlike a reject, from RabbitMQ 4.3 this does not count toward a delivery limit. */
  requeue(tag: number): void {
    if (this.open) this.raw.nack(deliveryWith(tag), false, true);
  }

  /** Returns false once the connection's write buffer is full. */
  publish(publication: Publication): boolean {
    try {
      const arrived = wireFormOf(publication.message.properties);
      if (arrived) return sendCopy(this.raw, publication, arrived);
      const outflow = outflowOf(this.raw);
      this.repeated ??= new RepeatedPublishes((first) => encodePublish(this.raw, toFields(first)));
      const hasRoom = outflow && this.repeated.write(publication, outflow);
      return hasRoom ?? sendMessage(this.raw, toFields(publication), publication.message.body);
    } catch (error) {
      throw this.translate(error, 'INVALID_MESSAGE');
    }
  }

  observePublishes(observer: PublishObserver): void {
    onConfirm(this.raw, (tag, multiple, accepted) => observer.confirmed(tag, multiple, accepted));
    this.raw.on('return', ({ fields, properties, content }) =>
      observer.returned(fields.exchange, fields.routingKey, properties.messageId, content),
    );
    this.raw.on('drain', () => observer.drained());
  }

  async tx(method: 'select' | 'commit'): Promise<void> {
    await this.call(() => callTx(this.raw, method));
  }

  private changeBinding(method: `${'bind' | 'unbind'}${'Queue' | 'Exchange'}`, binding: Binding): Promise<unknown> {
    const { destination, exchange, routingKey } = binding;
    return this.call(() => this.raw[method](destination, exchange, routingKey, toTable(binding.arguments)));
  }

  private async call<T>(operation: () => Promise<T>): Promise<T> {
    try {
      return await operation();
    } catch (error) {
      const failure = this.translate(error, 'INVALID_ARGUMENT');
      // After a method that it could not encode, amqplib would wait for the reply for ever.
      void this.close();
      throw failure;
    }
  }

  private translate(error: unknown, code: string): AmqpError {
    if (error instanceof AmqpError) return error;
    const cause = { cause: error };
    if (isUseAfterClose(error)) {
      return this.failure ?? new AmqpError(CONNECTION_LOST, 'The channel is closing.', cause);
    }
    return this.failure ?? refusalIn(error) ?? new AmqpError(code, messageOf(error), cause);
  }
}
