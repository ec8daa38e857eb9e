import { ReplyError } from '../model/errors.js';
import { copyBytes } from '../model/wire/copy.js';
import { uint16At, uint32At } from '../model/wire/reader.js';
import { putUint32 } from '../model/wire/writer.js';
import { FRAME_BODY, FRAME_END, FRAME_OVERHEAD, FRAME_START_SIZE } from './protocol.js';

export interface FrameHandler {
  /**
   * The payload is `buffer[start..end]`, and those bytes are never written to again.
   * Returning false, for a method frame only, leaves it unread and stops the reader until `resume`.
   */
  frame(type: number, channel: number, buffer: Buffer, start: number, end: number): boolean;
}

/** The least of a body frame that is worth handing on before the rest has come. */
const LEAST_PIECE = 1024;

/**
 * Cuts a stream into frames in place. A large body frame that spans chunks is handed on as several, one from each
 * chunk. Any other frame that spans chunks is copied, once.
 */
export class FrameReader {
  /** The start of a frame whose size is not known yet. */
  private readonly opening = Buffer.allocUnsafe(FRAME_START_SIZE);
  /** A frame that spans chunks, and how much of it, or of `opening`, has come. */
  private partial: Buffer | undefined = undefined;
  private filled = 0;
  /** What came after the handler stopped the reader. */
  private held: Buffer[] = [];

  constructor(
    private readonly handler: FrameHandler,
    public frameMax: number,
  ) {}

  get stopped(): boolean {
    return this.held.length > 0;
  }

  /** Throws `FRAME_ERROR`, after which the stream cannot be read on. */
  push(chunk: Buffer): void {
    if (this.stopped) {
      this.held.push(chunk);
      return;
    }
    let at = this.filled > 0 ? this.complete(chunk, 0) : 0;
    while (chunk.length - at >= FRAME_START_SIZE && !this.stopped) {
      const end = at + this.sizeAt(chunk, at);
      if (end > chunk.length) break;
      if (!this.emit(chunk, at, end)) return;
      at = end;
    }
    if (at === chunk.length) return;
    if (this.stopped) this.held.push(chunk.subarray(at));
    else this.complete(chunk, at);
  }

  resume(): void {
    for (const chunk of this.held.splice(0)) this.push(chunk);
  }

  /** Adds to the frame that spans chunks, hands it on if that completes it, and returns where the chunk goes on. */
  private complete(chunk: Buffer, from: number): number {
    let at = from;
    if (!this.partial) {
      at = this.fill(this.opening, chunk, at);
      if (this.filled < FRAME_START_SIZE) return at;
      const size = this.sizeAt(this.opening, 0);
      const next = this.opening[0] === FRAME_BODY ? this.passPiece(chunk, at, size - FRAME_OVERHEAD) : at;
      if (next > at || at === chunk.length) return next;
      this.partial = Buffer.allocUnsafe(size);
      copyBytes(this.opening, 0, FRAME_START_SIZE, this.partial, 0);
    }
    const frame = this.partial;
    at = this.fill(frame, chunk, at);
    if (this.filled < frame.length) return at;
    this.partial = undefined;
    this.filled = 0;
    this.emit(frame, 0, frame.length);
    return at;
  }

  /** Hands on what the chunk has of the body frame that `opening` begins, if that is worth it. */
  private passPiece(chunk: Buffer, at: number, size: number): number {
    const { opening } = this;
    const available = chunk.length - at;
    if (available > size) {
      this.filled = 0;
      this.handOn(FRAME_BODY, uint16At(opening, 1), chunk, at, at + size);
      return at + size + 1;
    }
    // The last byte never goes ahead of the frame's end marker, which may yet turn out wrong.
    if (available === size || available < LEAST_PIECE) return at;
    putUint32(opening, 3, size - available);
    this.handler.frame(FRAME_BODY, uint16At(opening, 1), chunk, at, chunk.length);
    return chunk.length;
  }

  private fill(target: Buffer, chunk: Buffer, at: number): number {
    const end = Math.min(chunk.length, at + target.length - this.filled);
    copyBytes(chunk, at, end, target, this.filled);
    this.filled += end - at;
    return end;
  }

  private sizeAt(buffer: Buffer, at: number): number {
    const size = uint32At(buffer, at + 3);
    // RabbitMQ too forgives a client that forgets to count the frame's own eight bytes.
    if (size <= this.frameMax) return size + FRAME_OVERHEAD;
    const problem = `{frame_too_large,${size},${this.frameMax - FRAME_OVERHEAD}}`;
    throw new ReplyError('FRAME_ERROR', `type ${buffer[at]}, all octets = <<>>: ${problem}`);
  }

  private emit(buffer: Buffer, at: number, end: number): boolean {
    if (this.handOn(buffer[at] as number, uint16At(buffer, at + 1), buffer, at + FRAME_START_SIZE, end - 1))
      return true;
    this.held.push(buffer.subarray(at));
    return false;
  }

  private handOn(type: number, channel: number, buffer: Buffer, start: number, end: number): boolean {
    if (buffer[end] === FRAME_END) return this.handler.frame(type, channel, buffer, start, end);
    const problem = `{invalid_frame_end_marker,${buffer[end]}}`;
    throw new ReplyError('FRAME_ERROR', `${describeFrame(type, buffer, start, end)}: ${problem}`);
  }
}

/** A frame as RabbitMQ's reply texts show it. */
export function describeFrame(type: number, buffer: Buffer, start: number, end: number): string {
  const octets = buffer.subarray(start, Math.min(end, start + 16)).join();
  return `type ${type}, ${end - start > 16 ? 'first 16' : 'all'} octets = <<${octets}>>`;
}
