import type { Message } from '../model/message.js';
import { copyBytes } from '../model/wire/copy.js';
import { putUint16, putUint32, Writer } from '../model/wire/writer.js';
import {
  BASIC_CLASS,
  CONTENT_HEADER_SIZE,
  FRAME_BODY,
  FRAME_END,
  FRAME_HEADER,
  FRAME_HEARTBEAT,
  FRAME_METHOD,
  FRAME_OVERHEAD,
  FRAME_START_SIZE,
} from './protocol.js';

/** A body of this size goes to the socket as it is. A smaller one costs less to copy. */
const UNCOPIED_BODY = 8000;

/** Builds frames. Each `method` must be followed by its fields and by `end`. */
export abstract class FrameWriter extends Writer {
  frameMax = 0;
  private methodAt = 0;

  /** Puts bytes in the stream at the present offset, without copying them. */
  protected abstract splice(bytes: Buffer): void;

  method(channel: number, method: number): this {
    const at = this.advance(FRAME_START_SIZE + 4);
    putFrameStart(this.buffer, at, FRAME_METHOD, channel, 0);
    putUint32(this.buffer, at + FRAME_START_SIZE, method);
    this.methodAt = at;
    return this;
  }

  end(): this {
    return this.endSized(this.methodAt + 3).uint8(FRAME_END);
  }

  heartbeat(): this {
    return this.uint8(FRAME_HEARTBEAT).uint16(0).uint32(0).uint8(FRAME_END);
  }

  /** The header frame and the body frames of a message. */
  content(channel: number, message: Message): this {
    const { head, headStart, headEnd, bodyStart, bodySize } = message;
    const propertiesSize = headEnd - headStart;
    const inline = bodySize > 0 && bodySize < UNCOPIED_BODY;
    const headerSize = CONTENT_HEADER_SIZE + propertiesSize;
    const at = this.advance(FRAME_OVERHEAD + headerSize + (inline ? FRAME_OVERHEAD + bodySize : 0));
    const { buffer } = this;
    const propertiesAt = at + FRAME_START_SIZE + CONTENT_HEADER_SIZE;
    const bodyAt = propertiesAt + propertiesSize + FRAME_OVERHEAD;

    putFrameStart(buffer, at, FRAME_HEADER, channel, headerSize);
    putUint32(buffer, at + FRAME_START_SIZE, BASIC_CLASS << 16);
    putUint32(buffer, at + FRAME_START_SIZE + 4, 0);
    putUint32(buffer, at + FRAME_START_SIZE + 8, bodySize);
    if (inline && head === message.data && bodyStart === headEnd + FRAME_OVERHEAD) {
      // It still lies as it arrived, so one copy takes both parts, and the framing between them is written over.
      copyBytes(head, headStart, bodyStart + bodySize, buffer, propertiesAt);
    } else {
      copyBytes(head, headStart, headEnd, buffer, propertiesAt);
      if (inline) copyBytes(message.data, bodyStart, bodyStart + bodySize, buffer, bodyAt);
    }
    buffer[propertiesAt + propertiesSize] = FRAME_END;
    if (!inline) return this.spliceBody(channel, message);
    putFrameStart(buffer, bodyAt - FRAME_START_SIZE, FRAME_BODY, channel, bodySize);
    buffer[bodyAt + bodySize] = FRAME_END;
    return this;
  }

  private spliceBody(channel: number, { bodyPieces, bodySize }: Message): this {
    let unframed = bodySize;
    let room = 0;
    for (const piece of bodyPieces) {
      for (let at = 0; at < piece.length; ) {
        if (room === 0) {
          room = Math.min(this.frameMax - FRAME_OVERHEAD, unframed);
          unframed -= room;
          this.uint8(FRAME_BODY).uint16(channel).uint32(room);
        }
        const size = Math.min(room, piece.length - at);
        this.splice(size === piece.length ? piece : piece.subarray(at, at + size));
        at += size;
        room -= size;
        if (room === 0) this.uint8(FRAME_END);
      }
    }
    return this;
  }
}

function putFrameStart(buffer: Buffer, at: number, type: number, channel: number, size: number): void {
  buffer[at] = type;
  putUint16(buffer, at + 1, channel);
  putUint32(buffer, at + 3, size);
}
