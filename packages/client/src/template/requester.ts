import { randomUUID } from 'node:crypto';
import type { Channel } from '../connection/channel.js';
import { closedError } from '../connection/link.js';
import type { Publication } from '../connection/wire.js';
import { AmqpError } from '../errors.js';
import type { Message } from '../message.js';
import { DIRECT_REPLY_TO } from '../replying/address.js';
import type { ChannelOwner, Publisher } from '../sending/publisher.js';
import { abortedError, type Send } from '../sending/send.js';
import { describeDestination } from '../sending/send-errors.js';
import type { Sender } from '../sending/sender.js';
import type { Activity } from '../support/activity.js';
import { onAbort } from '../support/async.js';
import { LONGEST_TIMER } from '../support/time.js';
import type { SendOptions } from './send-options.js';

/** Past this many exchanges, channels with no request waiting are closed. */
const MAX_IDLE_LINES = 32;

interface Request {
  send: Send;
  resolve(reply: Message): void;
  reject(error: unknown): void;
}

/** One channel, with the requests whose replies come back on it. */
class Line implements ChannelOwner {
  readonly requests = new Map<string, Request>();
  readonly publisher: Publisher;

  constructor(sender: Sender) {
    this.publisher = sender.openPublisher(this);
  }

  async opened(channel: Channel): Promise<void> {
    await channel.consume(DIRECT_REPLY_TO, { noAck: true }, (reply) => {
      if (reply) this.requests.get(reply.properties.correlationId as string)?.resolve(reply);
      else void channel.close();
    });
  }

  closed(failure: AmqpError): void {
    for (const request of this.requests.values()) if (request.send.writes > 0) request.reject(failure);
  }
}

/** Requests over direct reply-to. Each exchange has its own channel, so one that is missing fails no other request. */
export class Requester {
  private readonly lines = new Map<string, Line>();
  private closed = false;

  constructor(
    private readonly sender: Sender,
    private readonly waiting: Activity,
  ) {}

  async request(publication: Publication, timeout: number, { signal, compression }: SendOptions): Promise<Message> {
    if (this.closed) throw closedError();
    if (signal?.aborted) throw abortedError(signal);
    const { properties } = publication.message;
    const line = this.lineTo(publication.exchange);
    const id = properties.correlationId ?? randomUUID();
    if (line.requests.has(id)) {
      throw new AmqpError('INVALID_MESSAGE', `A request with the correlationId "${id}" is waiting already.`);
    }
    properties.correlationId = id;
    properties.replyTo = DIRECT_REPLY_TO;
    // A request dies with its connection, so the broker's disk would keep it for nobody.
    properties.persistent ??= false;

    const send = this.sender.createSend(publication, compression);
    let request!: Request;
    const reply = new Promise<Message>((resolve, reject) => {
      request = { send, resolve, reject };
    });
    const timeUp = (): void =>
      request.reject(
        new AmqpError(
          'REPLY_TIMEOUT',
          `The request to ${describeDestination(publication)} timed out: no reply within ${timeout} ms.`,
        ),
      );
    const timer = setTimeout(timeUp, Math.min(timeout, LONGEST_TIMER));
    const detach = onAbort(signal, () => request.reject(abortedError(signal as AbortSignal)));
    line.requests.set(id, request);
    this.waiting.begin();
    line.publisher.enqueue(send).catch(request.reject);
    try {
      return await reply;
    } finally {
      // Nobody waits any more, so a request that is still held back must not go out.
      send.succeed();
      clearTimeout(timer);
      detach();
      line.requests.delete(id);
      this.waiting.end();
    }
  }

  close(): void {
    this.closed = true;
    for (const line of this.lines.values()) for (const request of line.requests.values()) request.reject(closedError());
  }

  private lineTo(exchange: string): Line {
    let line = this.lines.get(exchange);
    if (line) return line;
    for (const [name, other] of this.lines) {
      if (this.lines.size < MAX_IDLE_LINES) break;
      if (other.requests.size > 0) continue;
      this.lines.delete(name);
      this.sender.closePublisher(other.publisher);
    }
    line = new Line(this.sender);
    this.lines.set(exchange, line);
    return line;
  }
}
