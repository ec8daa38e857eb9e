import { asSent } from '../arrival.js';
import type { Channel } from '../connection/channel.js';
import { explained } from '../connection/refusal.js';
import { decompress, isBatch, isCompressed, type PayloadType, unpackBatch } from '../conversion/index.js';
import type { Core } from '../core.js';
import { messageOf } from '../errors.js';
import type { Message } from '../message.js';
import { PayloadReader } from '../payload-reader.js';
import { abortedError } from '../sending/send.js';
import { backoffInterval, pause } from '../support/time.js';
import type { ReceiveOptions } from './send-options.js';

/** Waiting by a consumer would delete an auto-delete queue, and would count as a consumer of any other. */
const POLLING = { initialInterval: 2, multiplier: 1.5, maxInterval: 50 };

type Take<T> = (message: Message, channel: Channel, ack: () => void) => Promise<T>;

/** Takes single messages off a queue, and turns a message that did not come through a listener into its payload. */
export class Receiver {
  private readonly readers = new Map<unknown, Promise<PayloadReader>>();

  constructor(private readonly core: Core) {}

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

  /** A message in Spring's batch format gives an array. */
  async read(message: Message, type: PayloadType | undefined): Promise<unknown> {
    const reader = await this.readerOf(type);
    const content = isCompressed(message)
      ? await decompress(message, this.core.settings.maxDecompressedBytes)
      : message;
    if (!isBatch(content)) return reader.read(content);
    return Promise.all(unpackBatch(content).map(async (item) => reader.read(item)));
  }

  private readerOf(type: PayloadType | undefined): Promise<PayloadReader> {
    // `[Order]` is a new array at each call.
    if (Array.isArray(type)) return PayloadReader.create(this.core, type);
    const reader = this.readers.get(type) ?? PayloadReader.create(this.core, type);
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
      await this.core.parking.park(delivery, { queue, message, error });
    } catch (failure) {
      channel.reject(tag, true);
      this.core.logger.error(
        { err: failure, queue },
        `Could not park a message, so it stays on "${queue}": ${messageOf(failure)}`,
      );
    }
  }

  private async poll<T>(queue: string, { timeout = 0, signal }: ReceiveOptions, take: Take<T>): Promise<T | null> {
    const deadline = performance.now() + timeout;
    for (let empty = 1; ; empty++) {
      if (signal?.aborted) throw abortedError(signal);
      const taken = await this.core.sender.pending.activity.track(this.takeOne(queue, take, signal));
      const timeLeft = deadline - performance.now();
      if (taken || !(timeLeft > 0)) return taken ? taken.value : null;
      await pause(Math.min(backoffInterval(POLLING, empty), timeLeft), signal);
    }
  }

  private async takeOne<T>(queue: string, take: Take<T>, signal?: AbortSignal): Promise<{ value: T } | undefined> {
    const transaction = this.core.transactions.current;
    const attempt = async (channel: Channel): Promise<{ value: T } | undefined> => {
      const message = await channel.get(queue).catch((error: unknown) => {
        throw explained(error, `receive from queue "${queue}"`);
      });
      if (!message) return undefined;
      const tag = message.properties.deliveryTag as number;
      const ack = (): void => (transaction ? transaction.ackOnCommit(tag) : channel.ack(tag));
      return { value: await take(asSent(message), channel, ack) };
    };
    if (transaction) return attempt(await transaction.receivingChannel());
    return this.core.consumerLink
      .run((connection) => connection.getters.use(attempt), signal)
      .catch((error: unknown) => {
        throw signal?.aborted && error === signal.reason ? abortedError(signal) : error;
      });
  }
}
