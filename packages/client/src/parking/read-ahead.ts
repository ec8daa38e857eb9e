import { awaitReturns } from '../connection/ack-wait.js';
import type { Channel, QueueInfo } from '../connection/channel.js';
import type { Connection } from '../connection/connection.js';
import type { Message } from '../message.js';
import { within } from '../support/time.js';
import { outlastsConsumers } from './queue-type.js';

/** Below these, a get for each message is about as fast. */
const LEAST = { batch: 16, queue: 200 };
const MOST = { messages: 500, bytes: 8 * 2 ** 20 };
/** RabbitMQ walks past all that a channel holds to find one ack's message. So a long scan is spread over channels. */
const SPREAD = { channels: 32, leastEach: 1000 };
/** Others may have taken what was counted, so a batch ends when nothing has come for this long. */
const QUIET = 1000;

/** A get, or the consumer of a batch. */
interface Taker {
  readonly channel: Channel;
}

/**
 * Takes messages from a queue without acknowledging them. A get costs a round trip, and a quorum queue a write to its log,
 * so a long queue is read in batches, each through a consumer of its own that is given no more than was asked for.
 */
export class ReadAhead {
  private readonly waiting: Message[] = [];
  /** A batch is no larger than all before it, which have shown how large the messages are. */
  private taken = 0;
  private largest = 1;
  private mayConsume: boolean | undefined;
  private readonly unacknowledged = new Map<Message, Taker>();
  private readonly earlierChannels: Channel[] = [];
  private takenBeforeChannel = 0;

  constructor(
    private readonly connection: Connection,
    private channel: Channel,
    private readonly queue: QueueInfo,
    isQuorum: boolean,
  ) {
    if (queue.messageCount < LEAST.queue) this.mayConsume = false;
    else if (isQuorum) this.mayConsume = true;
  }

  get open(): boolean {
    return this.channel.open && this.earlierChannels.every(({ open }) => open);
  }

  /** How many have been taken from the queue, and not yet given out by `next`. */
  get ahead(): number {
    return this.waiting.length;
  }

  /** What a quorum queue counts as consumers, for as long as they hold a message. */
  get takers(): number {
    return new Set(this.unacknowledged.values()).size;
  }

  /** `certain` is how many the caller will ask for at least, this one included. */
  async next(certain: number): Promise<Message | undefined> {
    if (this.isChannelDone) await this.changeChannel();
    const taker = { channel: this.channel };
    const count = Math.min(certain, this.taken, MOST.messages, Math.floor(MOST.bytes / this.largest));
    if (this.ahead === 0 && count >= LEAST.batch) {
      this.mayConsume ??= await outlastsConsumers(this.connection, this.queue.name);
      const add = (message: Message): void => this.add(message, taker);
      // After a batch that fell short, each further one would wait in the same way.
      this.mayConsume &&= (await takeBatch(this.channel, this.queue.name, count, add)) === count;
    }
    if (this.ahead === 0) {
      const message = await this.channel.get(this.queue.name);
      if (message) this.add(message, { ...taker });
    }
    return this.waiting.shift();
  }

  ack(message: Message): void {
    this.unacknowledged.get(message)?.channel.ack(message.properties.deliveryTag as number);
    this.unacknowledged.delete(message);
  }

  /** What has not been acknowledged goes back to the queue. */
  async close(): Promise<void> {
    // Consumers take what comes back, so the count would not show it.
    const hasNothingToAwait = this.unacknowledged.size === 0 || this.queue.consumerCount > 0;
    if (this.earlierChannels.length === 0 && hasNothingToAwait) return this.channel.close();
    // RabbitMQ confirms a close before the queue has the messages, and the next scan would count only a part.
    await awaitReturns(this.connection, this.queue.name, this.unacknowledged.size, async () => {
      for (const channel of [this.channel, ...this.earlierChannels.toReversed()]) await channel.close();
    });
  }

  private get isChannelDone(): boolean {
    const share = Math.max(SPREAD.leastEach, this.queue.messageCount / SPREAD.channels);
    return this.taken - this.takenBeforeChannel >= share;
  }

  private async changeChannel(): Promise<void> {
    this.takenBeforeChannel = this.taken;
    // A broker may allow few channels, and the scan is then only slower.
    const fresh = await this.connection.openChannel().catch(() => undefined);
    if (!fresh) return;
    this.earlierChannels.push(this.channel);
    this.channel = fresh;
  }

  private add(message: Message, taker: Taker): void {
    this.waiting.push(message);
    this.unacknowledged.set(message, taker);
    this.taken++;
    this.largest = Math.max(this.largest, message.body.length);
  }
}

/**
 * Gives `take` up to `count` messages, unacknowledged, and resolves to how many. It consumes, so an auto-delete queue
 * may go with it.
 */
export async function takeBatch(
  channel: Channel,
  queue: string,
  count: number,
  take: (message: Message) => void,
): Promise<number> {
  let taken = 0;
  let onFull = (): void => {};
  const full = new Promise<void>((resolve) => {
    onFull = resolve;
  });
  await channel.prefetch(count);
  const tag = await channel.consume(queue, {}, (message) => {
    if (!message) return;
    take(message);
    if (++taken === count) onFull();
  });
  for (let before = -1; taken > before && taken < count; await within(QUIET, full)) before = taken;
  await channel.cancel(tag);
  return taken;
}
