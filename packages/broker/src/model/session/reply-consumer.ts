import { randomBytes } from 'node:crypto';
import type { Message } from '../message.js';
import { type Destination, REPLY_TO } from '../routing.js';
import type { Channel } from './channel.js';
import type { ConsumerEvents } from './consumer.js';

/** A consumer of direct reply-to. Replies go straight to its channel, through no queue. */
export class ReplyConsumer implements Destination {
  readonly kind = 'reply';
  /** In RabbitMQ's shape, which clients match: two parts in base64. */
  readonly name = `${REPLY_TO}.${randomBytes(32).toString('base64')}.${randomBytes(16).toString('base64')}`;
  routeStamp = 0;

  constructor(
    private readonly channel: Channel,
    readonly tag: string,
    private readonly events: ConsumerEvents,
  ) {}

  enqueue(message: Message): boolean {
    const { channel } = this;
    // A transaction can hold a reply until after its consumer has gone.
    if (channel.replyConsumer !== this) return true;
    this.events.deliver(message, channel.nextTag(true, true, false), false, this.tag);
    return true;
  }
}
