import { Deque } from '../model/collections/deque.js';
import type { Message } from '../model/message.js';
import type { Channel } from '../model/session/channel.js';
import type { Outcome } from '../model/session/transaction.js';
import { type Destination, formatDestination } from './destination.js';
import { headerLine, OutgoingFrame } from './frame.js';
import type { Login } from './login.js';
import { propertyLines } from './message-headers.js';

export const ACK_MODES = ['auto', 'client', 'client-individual'] as const;
export type AckMode = (typeof ACK_MODES)[number];

/** A subscription goes by its `id` or, without one, by its destination. The forms are RabbitMQ's, and clients see them. */
export interface SubscriptionName {
  readonly id: string | undefined;
  readonly consumerTag: string;
  readonly description: string;
}

export function nameById(id: string): SubscriptionName {
  return { id, consumerTag: `T_${id}`, description: `id='${id}'` };
}

export function nameByDestination(destination: string): SubscriptionName {
  return { id: undefined, consumerTag: `Q_${destination}`, description: `destination='${destination}'` };
}

/** Splits a `message-id`, which is `consumerTag@@sessionId@@deliveryTag`. */
export function parseMessageId(text: string): { consumerTag: string; sessionId: string; tag: number } | undefined {
  const parts = text.split('@@');
  const [sessionId = '', tag = ''] = parts.splice(-2);
  if (parts.length === 0 || !/^\d{1,15}$/.test(tag)) return undefined;
  return { consumerTag: parts.join('@@'), sessionId, tag: Number(tag) };
}

export class Subscription {
  /** In `client` mode, the delivery tags that are not settled yet. */
  private readonly outstanding = new Deque<number>();
  private lastTag = 0;
  /** Of the last message, since the next has mostly the same. */
  private address: { exchange: string; routingKey: string; line: string } | undefined;
  private readonly subscriptionLine: string;
  /** These two lack their delivery tag and their line feed. */
  private readonly messageIdLine: string;
  private readonly ackLine: string | undefined;

  constructor(
    readonly name: SubscriptionName,
    readonly destination: Destination,
    private readonly ackMode: AckMode,
    { sessionId, version }: Login,
  ) {
    const idPrefix = `${name.consumerTag}@@${sessionId}@@`;
    this.subscriptionLine = name.id === undefined ? '' : headerLine('subscription', name.id);
    this.messageIdLine = headerLine('message-id', idPrefix).slice(0, -1);
    this.ackLine = ackMode !== 'auto' && version === '1.2' ? headerLine('ack', idPrefix).slice(0, -1) : undefined;
  }

  /** Notes a delivery, and returns its MESSAGE frame. */
  deliver(message: Message, tag: number, redelivered: boolean): OutgoingFrame {
    this.lastTag = tag;
    if (this.ackMode === 'client') this.outstanding.push(tag);
    const { exchange, routingKey } = message;
    if (this.address?.routingKey !== routingKey || this.address.exchange !== exchange)
      this.address = { exchange, routingKey, line: headerLine('destination', formatDestination(exchange, routingKey)) };
    let lines = this.subscriptionLine + this.address.line;
    lines += `${this.messageIdLine}${tag}\nredelivered:${redelivered}\n`;
    if (this.ackLine) lines += `${this.ackLine}${tag}\n`;
    return new OutgoingFrame('MESSAGE', lines + propertyLines(message.properties), message.body);
  }

  /** In `client` mode this also settles the earlier messages of this subscription, and of no other. */
  settle(channel: Channel, tag: number, outcome: Outcome): void {
    const { outstanding } = this;
    while (tag <= this.lastTag && (outstanding.peek() ?? Infinity) <= tag) {
      const oldest = outstanding.shift() as number;
      if (oldest < tag) channel.settle(oldest, false, outcome);
    }
    channel.settle(tag, false, outcome);
  }
}
