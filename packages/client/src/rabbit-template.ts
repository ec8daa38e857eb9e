import { randomUUID } from 'node:crypto';
import type { Publication } from './connection/wire.js';
import type { ConnectionFactory } from './connection-factory.js';
import { isCompressed } from './conversion/index.js';
import { AmqpError } from './errors.js';
import { aroundSend } from './interceptor.js';
import { Message, type MessagePostProcessor, MessageProperties } from './message.js';
import { resolveClientOptions } from './options/resolve.js';
import type { ClientSettings, TemplateOptions } from './options/types.js';
import { remoteErrorIn } from './replying/failure.js';
import { isPromise } from './support/async.js';
import { AmqpTemplate } from './template/amqp-template.js';
import { adviseIfMistaken } from './template/mistaken-call.js';
import {
  applyOptions,
  type ConvertOptions,
  REQUEST_OPTIONS,
  type ReceiveOptions,
  type RequestOptions,
  SEND_OPTIONS,
  type SendOptions,
  toOptions,
} from './template/send-options.js';
import type { Parts } from './wiring.js';

/** A message that the template has made, and may change. */
export interface Outgoing extends Publication {
  readonly payload?: unknown;
  /** Whether the template gave the message its id. */
  readonly uniqueId?: boolean;
  /** An interceptor or a post-processor has seen it, and may keep its message and its payload alive. */
  readonly passedHooks?: boolean;
}

type Deliver = (outgoing: Outgoing, options: SendOptions) => Promise<void>;

/** Sends, receives and requests. Every send is persistent, mandatory and confirmed, unless its options say otherwise. */
export class RabbitTemplate extends AmqpTemplate {
  protected readonly parts: Parts;
  protected readonly defaults: ClientSettings['template'];

  /** `options` override the connection factory's `template` options. */
  constructor(connectionFactory: ConnectionFactory, options?: TemplateOptions) {
    super();
    this.parts = connectionFactory.parts;
    const { template } = this.parts.settings;
    this.defaults = options ? resolveClientOptions({ template: { ...template, ...options } }).template : template;
  }

  convertAndSend(routingKey: string, payload: unknown, postProcessor?: MessagePostProcessor): Promise<void>;
  convertAndSend(
    exchange: string,
    routingKey: string,
    payload: unknown,
    options?: SendOptions | MessagePostProcessor,
  ): Promise<void>;
  convertAndSend(...call: [string, unknown, unknown?, (SendOptions | MessagePostProcessor)?]): Promise<void> {
    // Not async: the promise of the send itself is handed out, which saves two more for each message.
    try {
      const noProcessor = call[2] === undefined && typeof call[1] !== 'string';
      const short = call.length < 3 || typeof call[2] === 'function' || noProcessor;
      const options = toOptions(short ? (call[2] as MessagePostProcessor) : call[3]);
      const payload = short ? call[1] : call[2];
      const message = this.convert(payload, options, SEND_OPTIONS);
      const outgoing = short
        ? this.address(this.defaults.exchange, call[0], message, options, payload)
        : this.address(call[0], call[1], message, options, payload);
      const sent = this.dispatch(outgoing, options, this.deliver);
      return short ? sent : adviseIfMistaken('convertAndSend', call, sent);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async send(exchange: string, routingKey: string, message: Message, options?: SendOptions): Promise<void> {
    const given = toOptions(options);
    return this.dispatch(
      this.address(exchange, routingKey, copyOf(message, given, SEND_OPTIONS), given),
      given,
      this.deliver,
    );
  }

  receive(queue: string, options: ReceiveOptions = {}): Promise<Message | null> {
    return this.parts.receiver.receive(queue, { ...options, timeout: options.timeout ?? this.defaults.receiveTimeout });
  }

  receiveAndConvert<T = unknown>(queue: string, options: ReceiveOptions & ConvertOptions<T> = {}): Promise<T | null> {
    const timeout = options.timeout ?? this.defaults.receiveTimeout;
    return this.parts.receiver.receiveAndConvert(queue, options.type, { ...options, timeout }) as Promise<T | null>;
  }

  convertSendAndReceive<T = unknown>(routingKey: string, payload: unknown): Promise<T>;
  convertSendAndReceive<T = unknown>(
    exchange: string,
    routingKey: string,
    payload: unknown,
    options?: (RequestOptions & ConvertOptions<T>) | MessagePostProcessor,
  ): Promise<T>;
  async convertSendAndReceive<T>(
    ...call: [string, unknown, unknown?, ((RequestOptions & ConvertOptions<T>) | MessagePostProcessor)?]
  ): Promise<T> {
    const [exchange, routingKey, payload, given] = call.length < 3 ? [this.defaults.exchange, call[0], call[1]] : call;
    const options = toOptions(given);
    const message = this.convert(payload, options, REQUEST_OPTIONS);
    const answered = this.request(this.address(exchange, routingKey, message, options, payload), options);
    const reply = await adviseIfMistaken('convertSendAndReceive', call, answered);
    return this.parts.receiver.readReply(reply, options.type) as Promise<T>;
  }

  async sendAndReceive(
    exchange: string,
    routingKey: string,
    message: Message,
    options?: RequestOptions,
  ): Promise<Message> {
    const given = toOptions(options);
    return this.request(this.address(exchange, routingKey, copyOf(message, given, REQUEST_OPTIONS), given), given);
  }

  transaction<T>(work: (template: this) => T | Promise<T>): Promise<T> {
    return this.parts.units.run(() => work(this));
  }

  /** The last step of a send that is not part of a transaction. */
  protected transmit(outgoing: Outgoing, options: SendOptions): Promise<void> {
    const { sender } = this.parts;
    const send = sender.createSend(outgoing, options.compression ?? this.defaults.compression, outgoing.uniqueId);
    if (options.signal) send.abortOn(options.signal);
    return sender.send(send);
  }

  private readonly deliver: Deliver = (outgoing: Outgoing, options: SendOptions): Promise<void> => {
    const unit = this.parts.units.current;
    if (!unit) return this.transmit(outgoing, options);
    return unit.hold(this.parts.sender.createSend(outgoing, options.compression ?? this.defaults.compression));
  };

  private async request(outgoing: Outgoing, options: RequestOptions): Promise<Message> {
    let reply: Message | undefined;
    await this.dispatch(outgoing, options, async (publication: Outgoing): Promise<void> => {
      const compression = options.compression ?? this.defaults.compression;
      const timeout = options.timeout ?? this.defaults.replyTimeout;
      reply = await this.parts.requester.request(publication, timeout, { signal: options.signal, compression });
      const failure = remoteErrorIn(isCompressed(reply) ? await this.parts.receiver.expand(reply) : reply);
      if (failure) throw failure;
    });
    if (!reply) throw new AmqpError('NO_REPLY', 'An interceptor kept the request from being sent.');
    return reply;
  }

  private convert(payload: unknown, options: SendOptions, known: readonly string[]): Message {
    if (payload instanceof Message) return copyOf(payload, options, known);
    return this.parts.conversion.converter.toMessage(payload, applyOptions(new MessageProperties(), options, known));
  }

  private address(
    exchange: unknown,
    routingKey: unknown,
    message: Message,
    options: SendOptions,
    payload?: unknown,
  ): Outgoing {
    if (typeof exchange !== 'string' || typeof routingKey !== 'string') {
      throw new AmqpError(
        'INVALID_MESSAGE',
        "The exchange and the routing key must be text. To pass options, name both: convertAndSend('', queue, payload, options).",
      );
    }
    return { exchange, routingKey, message, mandatory: options.mandatory ?? this.defaults.mandatory, payload };
  }

  private dispatch(outgoing: Outgoing, options: SendOptions, deliver: Deliver): Promise<void> {
    if (!options.postProcessor && this.parts.interceptors.length === 0) return deliver(outgoing, options);
    const { work, units } = this.parts;
    work.of.preparing.begin();
    const sent = this.passThroughHooks(outgoing, options, deliver).finally(work.of.preparing.end);
    return units.current?.approaching.track(sent) ?? sent;
  }

  private async passThroughHooks(outgoing: Outgoing, options: SendOptions, deliver: Deliver): Promise<void> {
    const processed = options.postProcessor ? options.postProcessor(outgoing.message) : outgoing.message;
    // Awaiting a plain result would let later sends overtake this one.
    const message = isPromise(processed) ? await processed : processed;
    if (!(message instanceof Message))
      throw new AmqpError('INVALID_MESSAGE', 'A post-processor must return the message.');
    const uniqueId = message.properties.messageId === undefined;
    message.properties.messageId ??= randomUUID();
    const context = { ...outgoing, message, uniqueId, passedHooks: true };
    const { interceptors, work } = this.parts;
    return aroundSend(interceptors, context, () => work.waitFor('preparing', deliver(context, options)));
  }
}

/** The caller's message is left as it is, so that it can be sent again. */
function copyOf(message: Message, options: SendOptions, known: readonly string[]): Message {
  if (!Buffer.isBuffer(message?.body)) {
    throw new AmqpError(
      'INVALID_MESSAGE',
      'send takes a Message with a Buffer as its body. For an object, use convertAndSend.',
    );
  }
  return new Message(message.body, applyOptions(new MessageProperties(message.properties), options, known));
}
