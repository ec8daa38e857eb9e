import { randomUUID } from 'node:crypto';
import type { Link } from '../connection/link.js';
import type { Publication } from '../connection/wire.js';
import { type Compression, compress } from '../conversion/index.js';
import { hasCode } from '../errors.js';
import { DELAY_HEADER, type Message, removeReturnCounts } from '../message.js';
import type { ClientSettings } from '../options/types.js';
import type { Activity } from '../support/activity.js';
import { pause } from '../support/time.js';
import { type ChannelOwner, Publisher } from './publisher.js';
import { PendingSends, type Preparation, Send } from './send.js';
import { UNROUTABLE } from './send-errors.js';

const PAUSES_FOR_NEW_QUEUE = [100, 400, 1600];

/** Decides how a message is made to wait. */
export interface DelayPlanner {
  /** Whether the queues in which messages wait are so new that they may not take any yet. */
  readonly isStarting: boolean;
  /** Returns nothing for a delay that has passed already. */
  plan(publication: Publication, header: unknown): Preparation | undefined;
  /** For a wait that the message's receiver is not told of. */
  planRetry(publication: Publication, wait: number): Preparation;
  /** Call this when the broker did not find the place where a message was to wait. */
  noteDamage(): void;
}

/** Where every outgoing message is handed in. */
export class Sender {
  readonly pending: PendingSends;
  private readonly publishers = new Set<Publisher>();
  private readonly prompt: Publisher;
  /** Delayed sends may have to wait for the ladder to be declared, and the others should not wait with them. */
  private readonly delayed: Publisher;

  constructor(
    private readonly link: Link,
    private readonly delayer: DelayPlanner,
    private readonly settings: ClientSettings,
    private readonly sending: Activity,
  ) {
    this.pending = new PendingSends(settings.maxPendingBytes, sending);
    this.prompt = this.openPublisher();
    this.delayed = this.openPublisher();
  }

  /** Gives the message an id if it has none, and plans its compression and its delay. */
  createSend(publication: Publication, compression?: Compression, uniqueId: boolean = false): Send {
    const { properties } = publication.message;
    const unique = uniqueId || properties.messageId === undefined;
    properties.messageId ??= randomUUID();
    removeReturnCounts(properties);
    const delay =
      properties.headers[DELAY_HEADER] === undefined ? undefined : this.delayer.plan(publication, properties.delay);
    return new Send(publication, unique, compression ? compressThen(compression, delay) : delay);
  }

  send(send: Send): Promise<void> {
    const delayed = send.prepare !== undefined && send.original?.message.properties.delay !== undefined;
    return delayed ? this.sendDelayed(send) : this.prompt.enqueue(send);
  }

  /** Whatever was deleted from under it is declared again, and the message then goes once more. */
  async sendDelayed(send: Send): Promise<void> {
    const { original, uniqueId, prepare } = send;
    try {
      await this.delayed.enqueue(send);
    } catch (error) {
      if (!original || send.writes === 0) throw error;
      const again = (): Promise<void> => this.delayed.enqueue(new Send(original, uniqueId, prepare));
      if (!hasCode(error, UNROUTABLE) && !hasCode(error, 'NOT_FOUND')) return this.repeatWhileStarting(error, again);
      this.delayer.noteDamage();
      await again().catch((next: unknown) => this.repeatWhileStarting(next, again));
    }
  }

  sendToQueue(queue: string, message: Message): Promise<void> {
    return this.send(this.createSend({ exchange: '', routingKey: queue, message, mandatory: true }));
  }

  sendToQueueAfter(wait: number, queue: string, message: Message): Promise<void> {
    const publication = { exchange: '', routingKey: queue, message, mandatory: true };
    message.properties.messageId ??= randomUUID();
    return this.sendDelayed(new Send(publication, false, this.delayer.planRetry(publication, wait)));
  }

  openPublisher(owner?: ChannelOwner): Publisher {
    const publisher = new Publisher(this.link, this.pending, this.settings.sendTimeout, owner);
    this.publishers.add(publisher);
    return publisher;
  }

  closePublisher(publisher: Publisher): void {
    this.publishers.delete(publisher);
    publisher.close();
  }

  close(): void {
    for (const publisher of this.publishers) this.closePublisher(publisher);
  }

  private async repeatWhileStarting(error: unknown, again: () => Promise<void>, tries: number = 0): Promise<void> {
    const wait = PAUSES_FOR_NEW_QUEUE[tries];
    if (wait === undefined || !hasCode(error, 'NACKED') || !this.delayer.isStarting) throw error;
    const repeated = this.sending.track(pause(wait, undefined).then(again));
    await repeated.catch((next: unknown) => this.repeatWhileStarting(next, again, tries + 1));
  }
}

function compressThen(compression: Compression, next: Preparation | undefined): Preparation {
  return async (publication: Publication): Promise<Publication> => {
    const compressed = { ...publication, message: await compress(publication.message, compression) };
    return next ? next(compressed) : compressed;
  };
}
