import type { Message } from '../message.js';
import type { Channel } from '../session/channel.js';
import type { ConsumerEvents } from '../session/consumer.js';

/** A consumer of the notices about one exchange. They go straight to its channel, through no queue. */
export interface NoticeConsumer {
  readonly exchange: string;
  readonly channel: Channel;
  readonly tag: string;
  readonly events: ConsumerEvents;
}

/** Who is told of the delayed messages that a vhost parks. */
export class Notices {
  /** Each set has the consumer whose turn it is first. */
  private readonly byExchange = new Map<string, Set<NoticeConsumer>>();

  add(consumer: NoticeConsumer): void {
    const consumers = this.byExchange.get(consumer.exchange) ?? new Set();
    this.byExchange.set(consumer.exchange, consumers.add(consumer));
  }

  remove(consumer: NoticeConsumer): void {
    const consumers = this.byExchange.get(consumer.exchange);
    consumers?.delete(consumer);
    if (consumers?.size === 0) this.byExchange.delete(consumer.exchange);
  }

  /** Tells one consumer, if any is keeping up. The message is safe in the parking queue, so a notice never waits. */
  send(exchange: string, parked: Message): void {
    const consumers = this.byExchange.get(exchange);
    if (!consumers) return;
    for (const consumer of consumers) {
      const { channel, tag, events } = consumer;
      if (channel.session.congested) continue;
      consumers.delete(consumer);
      consumers.add(consumer);
      events.deliver(parked, channel.nextTag(true, true, false), false, tag);
      return;
    }
  }
}
