// As a rule, a publish differs from the last one with its routing key only in its ids and its body.
import type { MessageHeaders, MessageProperties } from '../message.js';
import type { PublishFrames } from './amqplib-internals.js';
import { BODY_SIZE_AT, splitProperties } from './header-frame.js';
import { LARGEST_GATHERED, type Outflow } from './outflow.js';
import type { Publication } from './wire.js';

const BODY_FRAME = 3;
const FRAME_END = 0xce;
const MOST_KEYS = 256;

/** Remembers the last publish for each routing key of one channel. */
export class RepeatedPublishes {
  private readonly lastByKey = new Map<string, Precedent>();

  constructor(private readonly encode: (publication: Publication) => PublishFrames) {}

  /** Writes nothing, and returns nothing, for a publish that has to be encoded. Otherwise as `Outflow.commit`. */
  write(publication: Publication, outflow: Outflow): boolean | undefined {
    const { routingKey, message } = publication;
    if (message.body.length > LARGEST_GATHERED || !Buffer.isBuffer(message.body)) return undefined;
    const last = this.lastByKey.get(routingKey);
    if (last?.fits(publication)) {
      last.frames ??= new Stencil(this.encode(publication));
      return last.frames.write(message.properties, message.body, outflow);
    }
    if (!last && this.lastByKey.size === MOST_KEYS) this.lastByKey.clear();
    this.lastByKey.set(routingKey, new Precedent(publication));
    return undefined;
  }
}

const lengthOf = (id: string | undefined): number => (typeof id === 'string' ? id.length : id === undefined ? -1 : NaN);

/** All that a publish says, but for the text of its ids and for its body. */
class Precedent {
  frames: Stencil | undefined = undefined;
  private readonly exchange: string;
  private readonly mandatory: boolean;
  private readonly properties: Partial<MessageProperties>;
  private readonly second: number | undefined;
  /** Names and values by turns. An object may have changed within, so it stands as NaN, which equals nothing. */
  private readonly headers: unknown[] = [];

  constructor({ exchange, mandatory, message: { properties } }: Publication) {
    this.exchange = exchange;
    this.mandatory = mandatory;
    const { contentType, contentEncoding, persistent, priority, correlationId, replyTo } = properties;
    const { expiration, messageId, type, userId, appId } = properties;
    this.properties = {
      contentType,
      contentEncoding,
      persistent,
      priority,
      correlationId,
      replyTo,
      expiration,
      messageId,
      type,
      userId,
      appId,
    };
    this.second = secondOf(properties.timestamp);
    for (const name in properties.headers) {
      const value = properties.headers[name];
      this.headers.push(name, typeof value === 'object' && value !== null ? NaN : value);
    }
  }

  fits({ exchange, mandatory, message: { properties: given } }: Publication): boolean {
    const known = this.properties;
    return (
      exchange === this.exchange &&
      mandatory === this.mandatory &&
      given.contentType === known.contentType &&
      given.contentEncoding === known.contentEncoding &&
      given.persistent === known.persistent &&
      given.priority === known.priority &&
      given.replyTo === known.replyTo &&
      given.expiration === known.expiration &&
      secondOf(given.timestamp) === this.second &&
      given.type === known.type &&
      given.userId === known.userId &&
      given.appId === known.appId &&
      lengthOf(given.messageId) === lengthOf(known.messageId) &&
      lengthOf(given.correlationId) === lengthOf(known.correlationId) &&
      isAscii(given.messageId) &&
      isAscii(given.correlationId) &&
      this.hasHeaders(given.headers)
    );
  }

  private hasHeaders(given: MessageHeaders): boolean {
    const { headers } = this;
    let at = 0;
    for (const name in given) if (headers[at++] !== name || headers[at++] !== given[name]) return false;
    return at === headers.length;
  }
}

const secondOf = (time: Date | undefined): number | undefined =>
  time === undefined ? time : Math.floor(Number(time) / 1000);

const isAscii = (text: string | undefined): boolean => text === undefined || /^\p{ASCII}*$/u.test(text);

/** The method and header frames as amqplib encoded them, and the start of a body frame. */
class Stencil {
  private readonly bytes: Buffer;
  private readonly headerAt: number;
  private readonly messageIdAt: number;
  private readonly correlationIdAt: number;

  constructor({ method, header }: PublishFrames) {
    const { messageId, correlationId } = splitProperties(header);
    const textAt = (property?: Buffer): number => method.length + (property?.byteOffset ?? 0) - header.byteOffset + 1;
    this.bytes = Buffer.concat([method, header, Buffer.of(BODY_FRAME), method.subarray(1, 3), Buffer.alloc(4)]);
    this.headerAt = method.length;
    this.messageIdAt = textAt(messageId);
    this.correlationIdAt = textAt(correlationId);
  }

  write({ messageId, correlationId }: MessageProperties, body: Buffer, outflow: Outflow): boolean | undefined {
    const { bytes } = this;
    const size = bytes.length + body.length + 1;
    // No broker's frames are smaller than what is gathered, so the body needs one frame. An empty one has none.
    if (size > LARGEST_GATHERED || body.length === 0) return undefined;
    const at = outflow.reserve(size);
    const { block } = outflow;
    block.set(bytes, at);
    block.writeUInt32BE(body.length, at + this.headerAt + BODY_SIZE_AT + 4);
    if (messageId !== undefined) block.write(messageId, at + this.messageIdAt, 'latin1');
    if (correlationId !== undefined) block.write(correlationId, at + this.correlationIdAt, 'latin1');
    block.writeUInt32BE(body.length, at + bytes.length - 4);
    block.set(body, at + bytes.length);
    block[at + size - 1] = FRAME_END;
    return outflow.commit();
  }
}
