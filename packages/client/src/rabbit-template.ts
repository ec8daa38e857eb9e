import { randomUUID } from 'node:crypto';
import type { Publication } from './connection/wire.js';
import type { ConnectionFactory } from './connection-factory.js';
import { Contract, type PayloadInputOf, type ReplyOf, type RequestContract } from './contract/contract.js';
import { label } from './contract/labels.js';
import { asInstanceOf, type ShapeCodec } from './contract/shape-codec.js';
import { isCompressed } from './conversion/index.js';
import { AmqpError } from './errors.js';
import { aroundSend } from './interceptor.js';
import { Message, type MessagePostProcessor, MessageProperties } from './message.js';
import { invalidOption, resolveClientOptions } from './options/resolve.js';
import type { ClientSettings, TemplateOptions } from './options/types.js';
import { remoteErrorIn } from './replying/failure.js';
import { andThen, type Eventually, isPromise } from './support/async.js';
import { AmqpTemplate } from './template/amqp-template.js';
import { adviseIfMistaken } from './template/mistaken-call.js';
import {
  applyOptions,
  CONTRACT_REQUEST_OPTIONS,
  type ConvertOptions,
  REQUEST_OPTIONS,
  type ReceiveOptions,
  type RequestOptions,
  SEND_OPTIONS,
  type SendOptions,
  toOptions,
} from './template/send-options.js';
import { refusePromise, type Settled } from './template/settled.js';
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

  convertAndSend<Then = unknown>(
    routingKey: string,
    payload: Settled<Then>,
    postProcessor?: MessagePostProcessor,
  ): Promise<void>;
  convertAndSend<Then = unknown>(
    exchange: string,
    routingKey: string,
    payload: Settled<Then>,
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
      const sent = this.sendInTurn(outgoing, options);
      return short ? sent : adviseIfMistaken('convertAndSend', call, sent);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  async send(exchange: string, routingKey: string, message: Message, options?: SendOptions): Promise<void> {
    const given = toOptions(options);
    return this.sendInTurn(this.address(exchange, routingKey, copyOf(message, given, SEND_OPTIONS), given), given);
  }

  override publish<C extends Contract, Then = unknown>(
    contract: C,
    payload: Settled<Then> & PayloadInputOf<C>,
    options?: SendOptions,
  ): Promise<void> {
    try {
      const given = toOptions(options);
      const outgoing = this.addressByContract(contract, payload, given, SEND_OPTIONS);
      // A commit must not need the broker, so the exchange is left to whoever takes the message from the database.
      const isStored = this.parts.units.ofDatabase?.current !== undefined;
      const ready = isStored ? this.validate(contract, outgoing.message) : this.getReady(contract, outgoing.message);
      const addressed = isStored ? { ...outgoing, needs: contract.exchange } : outgoing;
      return this.sendInTurn(addressed, given, ready instanceof Promise ? ready : undefined);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  override async request<C extends RequestContract, Then = unknown>(
    contract: C,
    payload: Settled<Then> & PayloadInputOf<C>,
    options?: RequestOptions,
  ): Promise<ReplyOf<C>> {
    const { codecs, receiver, work } = this.parts;
    const given = toOptions(options);
    const outgoing = this.addressByContract(contract, payload, given, CONTRACT_REQUEST_OPTIONS);
    if (!contract.reply) throw invalidOption(`Contract ${contract.name} has no reply. Give it one, or use publish.`);
    const ask = async (): Promise<Message> => {
      await this.getReady(contract, outgoing.message);
      return work.waitFor('preparing', this.ask(outgoing, given));
    };
    work.of.preparing.begin();
    const content = await receiver.contentOfReply(await ask().finally(work.of.preparing.end));
    const reply = (await codecs.of(contract)).reply as ShapeCodec;
    return content ? reply.read(content) : reply.roundTrip(null);
  }

  receive(queue: string, options: ReceiveOptions = {}): Promise<Message | null> {
    return this.parts.receiver.receive(queue, { ...options, timeout: options.timeout ?? this.defaults.receiveTimeout });
  }

  receiveAndConvert<T = unknown>(queue: string, options: ReceiveOptions & ConvertOptions<T> = {}): Promise<T | null> {
    const timeout = options.timeout ?? this.defaults.receiveTimeout;
    return this.parts.receiver.receiveAndConvert(queue, options.type, { ...options, timeout }) as Promise<T | null>;
  }

  convertSendAndReceive<T = unknown, Then = unknown>(routingKey: string, payload: Settled<Then>): Promise<T>;
  convertSendAndReceive<T = unknown, Then = unknown>(
    exchange: string,
    routingKey: string,
    payload: Settled<Then>,
    options?: (RequestOptions & ConvertOptions<T>) | MessagePostProcessor,
  ): Promise<T>;
  async convertSendAndReceive<T>(
    ...call: [string, unknown, unknown?, ((RequestOptions & ConvertOptions<T>) | MessagePostProcessor)?]
  ): Promise<T> {
    const [exchange, routingKey, payload, given] = call.length < 3 ? [this.defaults.exchange, call[0], call[1]] : call;
    const options = toOptions(given);
    const message = this.convert(payload, options, REQUEST_OPTIONS);
    const answered = this.ask(this.address(exchange, routingKey, message, options, payload), options);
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
    return this.ask(this.address(exchange, routingKey, copyOf(message, given, REQUEST_OPTIONS), given), given);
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
    const compression = options.compression ?? this.defaults.compression;
    return unit.hold({ publication: outgoing, sender: this.parts.sender, compression, options });
  };

  private async ask(outgoing: Outgoing, options: RequestOptions): Promise<Message> {
    let reply: Message | undefined;
    if (this.parts.line.isBusy) await this.parts.line.passed();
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
    refusePromise(payload);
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

  /** The message is written at once, so that what is validated is what is sent, whatever becomes of the payload. */
  private addressByContract(
    contract: Contract,
    given: unknown,
    options: SendOptions,
    known: readonly string[],
  ): Outgoing {
    if (!(contract instanceof Contract))
      throw new AmqpError(
        'INVALID_MESSAGE',
        'publish and request take what contract() returns. Without one, use convertAndSend.',
      );
    const payload = asInstanceOf(contract.payload, given);
    const message = this.convert(payload, options, known);
    label(message.properties.headers, contract);
    return this.address(contract.exchangeName, contract.routingKey, message, options, payload);
  }

  private validate(contract: Contract, message: Message): Eventually<unknown> {
    return andThen(this.parts.codecs.of(contract), (codec) => codec.read(message));
  }

  /** Validates a contract's message, and then sees to it that its exchange exists. */
  private getReady(contract: Contract, message: Message): Eventually<void> {
    return andThen(this.validate(contract, message), () => this.parts.neededExchanges?.ensure(contract.exchange));
  }

  private sendInTurn(outgoing: Outgoing, options: SendOptions, ready?: Promise<unknown>): Promise<void> {
    const stored = this.parts.units.ofDatabase?.current;
    const { line } = this.parts;
    if (!ready && !(stored ? line.isBusyFor(stored) : line.isBusy))
      return this.dispatch(outgoing, options, this.deliver);
    const waiting = { message: outgoing.message, signal: options.signal, ready };
    return (stored ? line.apartFor(stored) : line).join(waiting, () => this.dispatch(outgoing, options, this.deliver));
  }

  private dispatch(outgoing: Outgoing, options: SendOptions, deliver: Deliver): Promise<void> {
    if (!options.postProcessor && this.parts.interceptors.length === 0) return deliver(outgoing, options);
    const { work, units } = this.parts;
    work.of.preparing.begin();
    const unit = units.current;
    if (!unit) return this.passThroughHooks(outgoing, options, deliver).finally(work.of.preparing.end);
    const arrive = unit.expectSend();
    const sent = this.passThroughHooks(outgoing, options, (...given) => {
      arrive();
      return deliver(...given);
    });
    return unit.approaching.track(
      sent.finally(() => {
        arrive();
        work.of.preparing.end();
      }),
    );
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
