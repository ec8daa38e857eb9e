import type { Channel } from '../connection/channel.js';
import type { Link } from '../connection/link.js';
import { explained } from '../connection/refusal.js';
import { formatOf } from '../conversion/content-type.js';
import { decompress, isBatch, isCompressed, type PayloadType, unpackBatch } from '../conversion/index.js';
import { unwrap } from '../conversion/java-wrapping.js';
import { type Conversion, PayloadReader } from '../conversion/payload-reader.js';
import { JAVA_STRING } from '../conversion/type-headers.js';
import { messageOf } from '../errors.js';
import type { Logger } from '../logger.js';
import type { Message } from '../message.js';
import { asSent } from '../parking/arrival.js';
import { snapshotOf } from '../parking/copy-record.js';
import type { Parking } from '../parking/parking.js';
import type { Returns } from '../parking/returns.js';
import { abortedError } from '../sending/send.js';
import type { Activity } from '../support/activity.js';
import { backoffInterval, pause } from '../support/time.js';
import { AmqpTransaction } from '../transaction/amqp-transaction.js';
import type { UnitsOfWork } from '../transaction/unit-of-work.js';
import type { ReceiveOptions } from './send-options.js';

/** Waiting by a consumer would delete an auto-delete queue, and would count as a consumer of any other. */
const POLLING = { initialInterval: 2, multiplier: 1.5, maxInterval: 50 };

/** The types whose JSON is a string. */
const READ_FROM_STRING = new Set<unknown>([Date, URL]);

type Take<T> = (message: Message, channel: Channel, ack: () => void) => Promise<T>;

export interface ReceiverParts {
  readonly consumerLink: Link;
  readonly conversion: Conversion;
  readonly parking: Parking;
  readonly returns: Returns;
  readonly units: UnitsOfWork;
  readonly receiving: Activity;
  readonly logger: Logger;
}

/** Takes single messages off a queue, and turns a message that did not come through a listener into its payload. */
export class Receiver {
  private readonly readers = new Map<unknown, Promise<PayloadReader>>();

  constructor(private readonly parts: ReceiverParts) {}

  receive(queue: string, options: ReceiveOptions): Promise<Message | null> {
    return this.poll(queue, options, async (message, _, ack) => {
      ack();
      return message;
    });
  }

  async receiveAndConvert(queue: string, type: PayloadType | undefined, options: ReceiveOptions): Promise<unknown> {
    await this.readerOf(type);
    return this.poll(queue, options, async (message, channel, ack) => {
      try {
        const payload = await this.read(message, type);
        ack();
        return payload;
      } catch (error) {
        await this.park(message, channel, queue, error);
        throw error;
      }
    });
  }

  /** A handler's empty result is `null`, and its text is text, whichever type the caller has hoped for. */
  async readReply(reply: Message, type: PayloadType | undefined): Promise<unknown> {
    const content = await this.contentOfReply(reply, type);
    return content && this.read(content, type);
  }

  /** Resolves to `null` if the handler has returned nothing. */
  async contentOfReply(reply: Message, type?: PayloadType): Promise<Message | null> {
    const content = isCompressed(reply) ? await this.expand(reply) : reply;
    const { body, properties } = content;
    const isEmpty = body.length === 0 || (body.length === 'null'.length && String(body) === 'null');
    if (isEmpty && formatOf(properties.contentType) === 'json') return null;
    return READ_FROM_STRING.has(type) ? content : unwrap(content, [JAVA_STRING]);
  }

  expand(message: Message): Promise<Message> {
    return decompress(message, this.parts.conversion.maxDecompressedBytes);
  }

  /** A message in Spring's batch format gives an array. */
  private async read(message: Message, type: PayloadType | undefined): Promise<unknown> {
    const reader = await this.readerOf(type);
    const content = isCompressed(message) ? await this.expand(message) : message;
    if (!isBatch(content)) return reader.read(content);
    return Promise.all(unpackBatch(content).map(async (item) => reader.read(item)));
  }

  private readerOf(type: PayloadType | undefined): Promise<PayloadReader> {
    // `[Order]` is a new array at each call.
    if (Array.isArray(type)) return PayloadReader.create(this.parts.conversion, type);
    const reader = this.readers.get(type) ?? PayloadReader.create(this.parts.conversion, type);
    this.readers.set(type, reader);
    return reader;
  }

  private async park(message: Message, channel: Channel, queue: string, error: unknown): Promise<void> {
    const tag = message.properties.deliveryTag as number;
    const delivery = {
      canDeadLetter: true,
      ack: (): void => channel.ack(tag),
      deadLetter: (): void => channel.reject(tag, false),
    };
    try {
      await this.parts.parking.park(delivery, { queue, message, error });
    } catch (failure) {
      if (await this.parts.returns.replaceIfWorn(message)) channel.ack(tag);
      else channel.requeue(tag);
      this.parts.logger.error(
        { err: failure, queue },
        `Could not park a message, so it stays on "${queue}": ${messageOf(failure)}`,
      );
    }
  }

  private async poll<T>(queue: string, { timeout = 0, signal }: ReceiveOptions, take: Take<T>): Promise<T | null> {
    const deadline = performance.now() + timeout;
    for (let empty = 1; ; empty++) {
      if (signal?.aborted) throw abortedError(signal);
      const taken = await this.parts.receiving.track(this.takeOne(queue, take, signal));
      const timeLeft = deadline - performance.now();
      if (taken || !(timeLeft > 0)) return taken ? taken.value : null;
      await pause(Math.min(backoffInterval(POLLING, empty), timeLeft), signal);
    }
  }

  private async takeOne<T>(queue: string, take: Take<T>, signal?: AbortSignal): Promise<{ value: T } | undefined> {
    const unit = this.parts.units.current;
    const transaction = unit instanceof AmqpTransaction ? unit : undefined;
    const attempt = async (channel: Channel): Promise<{ value: T } | undefined> => {
      const message = await channel.get(queue).catch((error: unknown) => {
        throw explained(error, `receive from queue "${queue}"`);
      });
      if (!message) return undefined;
      const tag = message.properties.deliveryTag as number;
      const ack = (): void => (transaction ? transaction.ackOnCommit(snapshotOf(message)) : channel.ack(tag));
      return { value: await take(asSent(message), channel, ack) };
    };
    if (transaction) return attempt(await transaction.receivingChannel());
    return this.parts.consumerLink
      .run((connection) => connection.getters.use(attempt), signal)
      .catch((error: unknown) => {
        throw signal?.aborted && error === signal.reason ? abortedError(signal) : error;
      });
  }
}
