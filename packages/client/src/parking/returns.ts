import { EXCEPTION_MESSAGE, ORIGINAL_EXCHANGE, ORIGINAL_ROUTING_KEY } from '#conventions';
import type { Link } from '../connection/link.js';
import type { TopologyRegistry } from '../declaration/registry.js';
import { AmqpError, hasCode, messageOf } from '../errors.js';
import type { RabbitEvents } from '../events.js';
import { ACQUIRED_COUNT_HEADER, DELIVERY_COUNT_HEADER, headerNumber, type Message } from '../message.js';
import type { Sender } from '../sending/sender.js';
import { type CopyRecord, copyOf, copyRecordOf } from './copy-record.js';

/**
 * A policy's delivery limit cannot be read over AMQP, so a message is renewed long before any likely one. One return
 * is let pass, so that a restart or a lost connection keeps the order.
 */
const RETURNS_BEFORE_RENEWAL = 2;
/** From RabbitMQ 4.0, a quorum queue drops a message that comes back more often, unless it was told otherwise. */
export const DEFAULT_LIMIT = 20;
/** The returns at which a message is parked whose full queue takes no copy. */
const LOW_LIMIT = 4;

export function canNeverBeSent(refusal: unknown): boolean {
  return hasCode(refusal, 'ACCESS_REFUSED') || hasCode(refusal, 'INVALID_MESSAGE');
}

/** How often a quorum queue has taken the message back. A classic queue does not count. */
export function returnsOf({ properties }: Message): number {
  const { redelivered, headers } = properties;
  return redelivered ? headerNumber(headers[ACQUIRED_COUNT_HEADER] ?? headers[DELIVERY_COUNT_HEADER]) : 0;
}

/**
 * Keeps messages from a quorum queue's delivery limit. The queue counts every return, whoever was to blame, and drops
 * the message at the limit. Only a fresh copy starts again from nothing.
 */
export class Returns {
  private readonly blockListeners = new Set<() => void>();

  constructor(
    private readonly sender: Sender,
    private readonly publisherLink: Link,
    private readonly topology: TopologyRegistry,
    private readonly user: string | undefined,
    events: RabbitEvents,
  ) {
    events.on('blocked', () => {
      for (const listener of this.blockListeners) listener();
    });
  }

  /** Calls `listener` whenever the broker blocks publishers, until the returned function is called. */
  onBlocked(listener: () => void): () => void {
    this.blockListeners.add(listener);
    return (): void => void this.blockListeners.delete(listener);
  }

  /** The limit that the application gave the queue. A policy's may be lower. */
  declaredLimit({ properties }: Message): number | undefined {
    const limit = this.topology.queue(properties.consumerQueue as string)?.arguments['x-delivery-limit'];
    if (limit === undefined) return undefined;
    return Number(limit) < 0 ? Number.POSITIVE_INFINITY : Number(limit);
  }

  /** Whether the message should be renewed, once it has come back `more` times more. */
  isWorn(message: Message, more: 0 | 1): boolean {
    const most = Math.min(RETURNS_BEFORE_RENEWAL, this.declaredLimit(message) ?? RETURNS_BEFORE_RENEWAL);
    return returnsOf(message) + more >= Math.max(most, 1);
  }

  /** For a message whose renewal has failed: whether, after `more` returns, the next might be its last. */
  isAtRisk(message: Message, refusal: unknown, more: 0 | 1): boolean {
    // Where no copy can be sent, parking is likely to fail as well, and handling it is the better chance.
    const most = hasCode(refusal, 'NACKED') ? LOW_LIMIT : DEFAULT_LIMIT - RETURNS_BEFORE_RENEWAL;
    const isLasting = hasCode(refusal, 'NACKED') || canNeverBeSent(refusal);
    return isLasting && returnsOf(message) + more >= Math.min(this.declaredLimit(message) ?? most, most);
  }

  limitError(message: Message, cause: unknown): AmqpError {
    return new AmqpError(
      'DELIVERY_LIMIT',
      `The message has come back to its quorum queue ${returnsOf(message)} times, and a delivery limit could drop it. ` +
        `A fresh copy was refused: ${messageOf(cause)}`,
      { cause },
    );
  }

  /** For a message that is about to go back. Resolves to true if a copy has taken its place. */
  readonly replaceIfWorn = async (message: Message): Promise<boolean> => {
    if (!this.isWorn(message, 1)) return false;
    return this.renewNow(message).then(
      () => true,
      () => false,
    );
  };

  /** Puts a copy of a received message at the back of its queue. The caller then acknowledges the original. */
  readonly renew = async (message: Message, changes: CopyRecord): Promise<void> =>
    this.sender.sendToQueue(message.properties.consumerQueue as string, this.renewalOf(message, changes));

  /** The same, for a caller that cannot wait for an alarm to end. */
  readonly renewNow = async (message: Message, changes: CopyRecord = {}): Promise<void> =>
    this.sendUnlessBlocked(message.properties.consumerQueue as string, this.renewalOf(message, changes), true);

  /** Brings a received message back to its own queue after `delay`, with a clean record but for `changes`. */
  async renewAfter(delay: number, message: Message, changes: CopyRecord): Promise<void> {
    const copy = this.renewalOf(message, { requeues: undefined, strikes: undefined, ...changes });
    await this.sender.sendToQueueAfter(delay, message.properties.consumerQueue as string, copy);
  }

  private renewalOf(message: Message, changes: CopyRecord): Message {
    const { consumerQueue, receivedExchange: exchange, receivedRoutingKey: routingKey } = message.properties;
    const { requeues, strikes, replayed } = copyRecordOf(message);
    const queue = consumerQueue as string;
    const attempts = message.properties.retryCount || undefined;
    const record = { queue, exchange, routingKey, attempts, requeues, strikes, replayed, ...changes };
    const copy = copyOf(message, this.user, record);
    const { headers } = copy.properties;
    // Other clients know these two from replayed messages. On a message that has failed, they say where that was.
    if ([EXCEPTION_MESSAGE, ORIGINAL_ROUTING_KEY, 'x-death'].every((name) => headers[name] === undefined)) {
      Object.assign(headers, { [ORIGINAL_EXCHANGE]: exchange, [ORIGINAL_ROUTING_KEY]: routingKey });
    }
    return copy;
  }

  /** An alarm may last until the queue is drained, so nothing that holds up its consumer may wait for one. */
  async sendUnlessBlocked(queue: string, message: Message, mandatory: boolean): Promise<void> {
    const blocked = (): AmqpError =>
      new AmqpError('BLOCKED', `The broker has blocked publishers (${this.publisherLink.blocked}).`);
    if (this.publisherLink.blocked !== undefined) throw blocked();
    const send = this.sender.createSend({ exchange: '', routingKey: queue, message, mandatory });
    await this.sender.send(send).finally(this.onBlocked(() => send.fail(blocked())));
  }
}
