import { EMPTY_TABLE, type FieldTable, longField } from '../model/fields.js';
import type { Channel } from '../model/session/channel.js';
import { type Destination, destinationOf, TEMP_QUEUE } from './destination.js';
import { type Frame, headerLine } from './frame.js';
import { booleanHeader, integerHeader, invalidHeader } from './headers.js';
import type { Login } from './login.js';
import type { Output } from './output.js';
import { durableHeader, type Queues } from './queues.js';
import { FatalStompError, StompError } from './stomp-error.js';
import {
  ACK_MODES,
  type AckMode,
  nameByDestination,
  nameById,
  parseMessageId,
  Subscription,
  type SubscriptionName,
} from './subscription.js';

/** One connection's subscriptions, and the frames about them. */
export class Subscriptions {
  private readonly byConsumerTag = new Map<string, Subscription>();

  constructor(
    private readonly login: Login,
    private readonly channel: Channel,
    private readonly queues: Queues,
    private readonly output: Output,
  ) {}

  subscribe(frame: Frame): void {
    const destination = destinationOf(frame);
    const name = nameIn(frame);
    if (this.byConsumerTag.has(name.consumerTag)) {
      const detail = `A subscription identified by '${name.consumerTag}' already exists.`;
      throw new FatalStompError('Duplicated subscription identifier', detail);
    }
    const ackMode = ACK_MODES.find((mode) => mode === (frame.headers.get('ack') ?? 'auto'));
    if (!ackMode) throw invalidHeader(`'ack' must be one of ${ACK_MODES.join(', ')}.\n`);
    const priority = integerHeader(frame, 'x-priority', -(2 ** 31), 2 ** 31 - 1);
    const args = priority === undefined ? EMPTY_TABLE : new Map([['x-priority', longField(priority)]]);
    const prefetch = integerHeader(frame, 'prefetch-count', 0, 65_535);
    // As on RabbitMQ, it also holds for later subscriptions that set none.
    if (prefetch !== undefined) this.channel.qos(prefetch);
    this.queues.subscribe(destination, frame, (queue) => this.consume(queue, name, destination, ackMode, args));
  }

  unsubscribe(frame: Frame): void {
    const { consumerTag, description } = nameIn(frame);
    const subscription = this.byConsumerTag.get(consumerTag);
    if (!subscription) {
      const detail = `UNSUBSCRIBE must refer to an existing subscription.\nSubscription to "${description}" not found.\n`;
      throw new StompError('No subscription found', detail);
    }
    this.byConsumerTag.delete(consumerTag);
    this.channel.cancel(consumerTag);
    this.queues.unsubscribe(subscription.destination, frame);
  }

  /** The queue behind a `/temp-queue/` destination, which is declared and subscribed to on first use. */
  replyQueue(tempQueue: string): string {
    const name = nameById(tempQueue);
    const known = this.byConsumerTag.get(name.consumerTag);
    if (known) return known.destination.routingKey;
    const queue = this.queues.declareReplyQueue();
    this.consume(queue, name, { kind: 'existing-queue', exchange: '', routingKey: queue }, 'auto', EMPTY_TABLE);
    return queue;
  }

  /** Checks an ACK or a NACK, and returns what carries it out. */
  settlement(frame: Frame): () => void {
    const { command } = frame;
    const header = this.login.version === '1.2' ? 'id' : 'message-id';
    const text = frame.headers.get(header);
    if (text === undefined)
      throw new StompError('Missing header', `"${command}" must include the "${header}" header\n`);
    const id = parseMessageId(text);
    if (!id) throw invalidHeader(`"${command}" must include a valid "${header}" header\n`);
    // Tags restart on a new connection, so a late ack from the last one would settle another message.
    const subscription = id.sessionId === this.login.sessionId && this.byConsumerTag.get(id.consumerTag);
    if (!subscription) throw new StompError('Subscription not found', `Message with id "${text}" has no subscription`);
    const outcome = command === 'ACK' ? 'ack' : booleanHeader(frame, 'requeue') === false ? 'reject' : 'requeue';
    return subscription.settle.bind(subscription, this.channel, id.tag, outcome);
  }

  private consume(queue: string, name: SubscriptionName, from: Destination, ackMode: AckMode, args: FieldTable): void {
    const subscription = new Subscription(name, from, ackMode, this.login);
    this.channel.consume(
      { queue, tag: name.consumerTag, noAck: ackMode === 'auto', arguments: args },
      {
        deliver: (message, tag, redelivered) => this.output.deliver(subscription.deliver(message, tag, redelivered)),
        cancelled: () => this.cancelled(name),
      },
    );
    this.byConsumerTag.set(name.consumerTag, subscription);
  }

  private cancelled({ consumerTag, description }: SubscriptionName): void {
    this.byConsumerTag.delete(consumerTag);
    const detail = `The server has canceled a subscription.\nNo more messages will be delivered for "${description}".\n`;
    const subscriptionLine = headerLine('subscription', consumerTag.slice(2));
    this.output.reply(new StompError('Server cancelled subscription', detail, subscriptionLine).toFrame());
  }
}

function nameIn(frame: Frame): SubscriptionName {
  const { command, headers } = frame;
  const id = headers.get('id');
  if (id?.startsWith(TEMP_QUEUE))
    throw new StompError('Invalid id', `${command} 'id' may not start with ${TEMP_QUEUE}\n`);
  if (id !== undefined) return nameById(id);
  if (durableHeader(frame)) throw new StompError('Missing Header', "Header 'id' is required for durable subscriptions");
  const destination = headers.get('destination');
  if (destination !== undefined) return nameByDestination(destination);
  throw new StompError('Missing destination or id', `${command} must include a 'destination' or 'id' header`);
}
