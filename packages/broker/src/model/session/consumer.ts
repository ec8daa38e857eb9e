import type { Entry } from '../entry.js';
import { EMPTY_TABLE, type FieldTable, integerOf } from '../fields.js';
import type { Message } from '../message.js';
import type { Queue } from '../queue/queue.js';
import type { Channel } from './channel.js';

/** As in RabbitMQ, the prefetch of a quorum queue's consumer that sets none. */
const QUORUM_PREFETCH = 2000;

/** Neither may call back into the model before it returns. */
export interface ConsumerEvents {
  deliver(message: Message, deliveryTag: number, redelivered: boolean, consumerTag: string): void;
  /** Its queue was deleted. */
  cancelled?(consumerTag: string): void;
}

export interface ConsumeOptions {
  readonly queue: string;
  /** The broker makes one up if it is empty. */
  readonly tag?: string;
  readonly noAck?: boolean;
  readonly exclusive?: boolean;
  readonly arguments?: FieldTable;
  /** 0 is no limit. Default: what `Channel.qos` last set. */
  readonly prefetch?: number;
}

let created = 0;

export class Consumer {
  readonly noAck: boolean;
  readonly exclusive: boolean;
  readonly arguments: FieldTable;
  readonly prefetch: number;
  readonly priority: number;
  /** Rises with each consumer. */
  readonly number: number = ++created;
  unacked = 0;
  /** Its neighbours in its queue's ring, while it is in one. */
  previous: Consumer | undefined = undefined;
  next: Consumer | undefined = undefined;
  private readonly window: number;

  constructor(
    readonly channel: Channel,
    readonly queue: Queue,
    readonly tag: string,
    options: ConsumeOptions,
    readonly events: ConsumerEvents,
  ) {
    this.noAck = options.noAck ?? false;
    this.exclusive = options.exclusive ?? false;
    this.arguments = options.arguments ?? EMPTY_TABLE;
    this.prefetch = options.prefetch ?? channel.prefetch;
    this.priority = integerOf(this.arguments.get('x-priority')) ?? 0;
    this.window = this.prefetch || (queue.type === 'quorum' ? QUORUM_PREFETCH : 2 ** 30);
  }

  /** False while another is its queue's single active consumer. */
  get active(): boolean {
    return this.queue.consumers.isActive(this);
  }

  /** When it has none, it is noted wherever it must be woken from. */
  hasRoom(): boolean {
    const { channel } = this;
    if (this.unacked >= this.window) return false;
    if (channel.session.congested) channel.session.stalled.add(this);
    else if (channel.saturated) channel.stalled.add(this);
    else return true;
    return false;
  }

  deliver(entry: Entry, message: Message): void {
    const redelivered = entry.redelivered;
    if (!this.noAck && ++this.unacked >= this.window) this.queue.consumers.filled(this);
    this.events.deliver(message, this.channel.track(this.queue, entry, this, this.noAck), redelivered, this.tag);
  }

  settled(): void {
    this.unacked--;
    if (this.next || this.channel.stalled.has(this)) return;
    const { queue } = this;
    if (queue.consumers.all.has(this)) queue.wake(this);
    else if (this.unacked === 0) queue.lingeringSettled();
  }
}
