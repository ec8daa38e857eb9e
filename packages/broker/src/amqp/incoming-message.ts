import { ReplyError } from '../model/errors.js';
import { Message } from '../model/message.js';
import { messageTooLarge } from '../model/session/publish-checks.js';
import type { Reader } from '../model/wire/reader.js';
import { BASIC_CLASS, FRAME_BODY, FRAME_HEADER, FRAME_METHOD } from './protocol.js';

const NOTHING = Buffer.alloc(0);
/** What a piece of a body takes on the heap. */
const PIECE_OVERHEAD = 128;

/** What the channels of one connection may hold of bodies that have not come whole. */
export class PartialBodies {
  private size = 0;
  private readonly limit: number;

  constructor(readonly maxMessageSize: number) {
    this.limit = Math.max(256 * 2 ** 20, 2 * maxMessageSize);
  }

  add(bytes: number): void {
    this.size += bytes;
    if (bytes <= 0 || this.size <= this.limit) return;
    throw new ReplyError('RESOURCE_ERROR', `unfinished messages on this connection exceed ${this.limit} bytes`);
  }
}

/** Puts a channel's publish together from its method, header and body frames. */
export class IncomingMessage {
  /** The type of frame that must come next. */
  expects: number = FRAME_METHOD;
  mandatory = false;
  immediate = false;
  private exchange = '';
  private routingKey = '';
  private head: Buffer = NOTHING;
  private headStart = 0;
  private headEnd = 0;
  private bodySize = 0;
  private pieces: Buffer[] = [];
  /** The memory that the pieces keep alive, which is the whole of each chunk that they lie in. */
  private pinned = 0;
  private received = 0;

  constructor(private readonly partialBodies: PartialBodies) {}

  /** Reads the fields of `basic.publish`. */
  begin(reader: Reader): void {
    reader.skip(2);
    this.exchange = reader.shortString(this.exchange);
    this.routingKey = reader.shortString(this.routingKey);
    const bits = reader.uint8();
    reader.expectEnd();
    this.mandatory = (bits & 1) !== 0;
    this.immediate = (bits & 2) !== 0;
    this.expects = FRAME_HEADER;
  }

  /** Takes a frame of the expected type, and returns the message if that completes it. */
  add(reader: Reader): Message | undefined {
    return this.expects === FRAME_HEADER ? this.addHeader(reader) : this.addBody(reader);
  }

  unexpected(): ReplyError {
    let problem = 'expected method frame, got non method frame instead';
    if (this.expects === FRAME_BODY) problem = 'expected content body, got non content body frame instead';
    if (this.expects === FRAME_HEADER) {
      problem = `expected content header for class ${BASIC_CLASS}, got non content header frame instead`;
    }
    return new ReplyError('UNEXPECTED_FRAME', problem);
  }

  reset(): void {
    if (this.pinned > 0) {
      this.partialBodies.add(-this.pinned);
      this.pieces = [];
    }
    this.head = NOTHING;
    this.received = this.pinned = 0;
    this.expects = FRAME_METHOD;
  }

  private addHeader(reader: Reader): Message | undefined {
    const classId = reader.uint16();
    if (reader.uint16() !== 0) throw this.unexpected();
    if (classId !== BASIC_CLASS) {
      const problem = `expected content header for class ${BASIC_CLASS}, got one for class ${classId} instead`;
      throw new ReplyError('UNEXPECTED_FRAME', problem);
    }
    const size = reader.uint64();
    if (size > this.partialBodies.maxMessageSize) throw messageTooLarge(size, this.partialBodies.maxMessageSize);
    this.bodySize = size;
    this.head = reader.buffer;
    this.headStart = reader.offset;
    this.headEnd = reader.end;
    this.expects = FRAME_BODY;
    return size === 0 ? this.finish(NOTHING, 0) : undefined;
  }

  private addBody({ buffer, offset, end }: Reader): Message | undefined {
    const received = this.received + end - offset;
    if (received > this.bodySize) {
      throw new ReplyError('FRAME_ERROR', `the body is longer than the ${this.bodySize} bytes that its header gave`);
    }
    if (this.received === 0 && received === this.bodySize) return this.finish(buffer, offset);
    if (end === offset) return undefined;
    const sameChunk = this.pieces.at(-1)?.buffer === buffer.buffer;
    const pinned = PIECE_OVERHEAD + (sameChunk ? 0 : buffer.buffer.byteLength);
    this.pinned += pinned;
    this.partialBodies.add(pinned);
    this.pieces.push(buffer.subarray(offset, end));
    this.received = received;
    if (received < this.bodySize) return undefined;
    return this.finish(this.pinned > 3 * received ? Buffer.concat(this.pieces) : this.pieces, 0);
  }

  private finish(data: Buffer | Buffer[], bodyStart: number): Message {
    const { exchange, routingKey, head, headStart, headEnd, bodySize } = this;
    this.reset();
    return new Message(exchange, routingKey, head, headStart, headEnd, data, bodyStart, bodySize);
  }
}
