import { asSent } from '../arrival.js';
import type { Channel } from '../connection/channel.js';
import type { Link } from '../connection/link.js';
import { hasCode } from '../errors.js';
import type { Message, MessageHeaders } from '../message.js';
import type { Sender } from '../sending/sender.js';
import {
  EXCEPTION_MESSAGE,
  EXCEPTION_STACKTRACE,
  ORIGINAL_EXCHANGE,
  ORIGINAL_QUEUE,
  ORIGINAL_ROUTING_KEY,
  withoutFailure,
} from './failure-headers.js';
import { PARKED_SUFFIX, type Parking } from './parking.js';

export interface ParkedMessage {
  message: Message;
  /** Where it failed, and where a replay sends it. Absent if the message does not say. */
  queue: string | undefined;
  exchange: string;
  routingKey: string;
  /** What the failure said or, for a dead-lettered message, the broker's reason. */
  error: string | undefined;
  stack: string | undefined;
}

export interface ParkedOptions {
  /** The queue that holds them, if not the parking queue: a dead-letter queue, for one. */
  from?: string;
  /** The most messages. Default: 100 for a list, and all for a replay. */
  limit?: number;
  /** Chooses among them. */
  filter?: (parked: ParkedMessage) => boolean;
}

export interface ReplayOptions extends ParkedOptions {
  /** Called after each replayed message, with the count so far and the count in the parking queue at the start. */
  onProgress?: (replayed: number, total: number) => void;
}

const DEFAULT_LIST_LIMIT = 100;
const REPLAYS_IN_FLIGHT = 100;

function describeParked(message: Message): ParkedMessage {
  const { headers, receivedExchange, receivedRoutingKey } = message.properties;
  const death = (headers['x-death'] as MessageHeaders[] | undefined)?.[0];
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return {
    message,
    queue: text(headers[ORIGINAL_QUEUE] ?? death?.queue),
    exchange: text(headers[ORIGINAL_EXCHANGE] ?? death?.exchange) ?? receivedExchange ?? '',
    routingKey:
      text(headers[ORIGINAL_ROUTING_KEY] ?? (death?.['routing-keys'] as unknown[] | undefined)?.[0]) ??
      receivedRoutingKey ??
      '',
    error: text(headers[EXCEPTION_MESSAGE] ?? death?.reason),
    stack: text(headers[EXCEPTION_STACKTRACE]),
  };
}

/** Lists and replays parked messages. They are read unacknowledged, so closing the channel puts the rest back. */
export class ParkedMessages {
  constructor(
    private readonly link: Link,
    private readonly sender: Sender,
    private readonly parking: Parking,
  ) {}

  list(queue: string, options: ParkedOptions): Promise<ParkedMessage[]> {
    return this.link.run(async (connection) => {
      const channel = await connection.openChannel();
      const listed: ParkedMessage[] = [];
      try {
        for await (const [parked] of this.scan(channel, queue, {
          ...options,
          limit: options.limit ?? DEFAULT_LIST_LIMIT,
        })) {
          listed.push(parked);
        }
        return listed;
      } finally {
        await channel.close();
      }
    });
  }

  async replay(queue: string, options: ReplayOptions): Promise<number> {
    const channel = await this.link.run((connection) => connection.openChannel());
    const sends: Promise<void>[] = [];
    const failures: unknown[] = [];
    let replayed = 0;
    try {
      for await (const [{ message, exchange, routingKey, queue: origin }, total] of this.scan(
        channel,
        queue,
        options,
      )) {
        const target = origin ?? (queue.endsWith(PARKED_SUFFIX) ? queue.slice(0, -PARKED_SUFFIX.length) : queue);
        const sent = this.sender.sendToQueue(target, withoutFailure(message, exchange, routingKey)).then(() => {
          channel.ack(message.properties.deliveryTag as number);
          replayed++;
          options.onProgress?.(replayed, total);
        });
        sends.push(sent.catch((error: unknown) => void failures.push(error)));
        if (sends.length >= REPLAYS_IN_FLIGHT) await sends.shift();
      }
    } finally {
      await Promise.all(sends);
      await channel.close();
    }
    if (failures.length > 0) throw failures[0];
    return replayed;
  }

  /** Stops at the count that the queue had at first, or a message that fails again would be replayed for ever. */
  private async *scan(
    channel: Channel,
    queue: string,
    options: ParkedOptions,
  ): AsyncGenerator<[ParkedMessage, number]> {
    const whole = queue.endsWith(PARKED_SUFFIX);
    const source = options.from ?? (whole ? queue : this.parking.queueNameFor(queue));
    const total = await channel.checkQueue(source).then(
      (info) => info.messageCount,
      (error: unknown) => (hasCode(error, 'NOT_FOUND') && !options.from ? 0 : Promise.reject(error)),
    );
    let wanted = options.limit ?? total;
    for (let seen = 0; seen < total && wanted > 0; seen++) {
      const message = await channel.get(source);
      if (!message) return;
      const parked = describeParked(asSent(message));
      if (!whole && (parked.queue ?? queue) !== queue) continue;
      if (options.filter && !options.filter(parked)) continue;
      wanted--;
      yield [parked, total];
    }
  }
}
