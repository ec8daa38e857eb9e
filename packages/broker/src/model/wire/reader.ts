import { ReplyError } from '../errors.js';
import { decodeName, decodeText, spells } from './text.js';

/** A cursor over AMQP's primitive types, which never reads past `end`. */
export class Reader {
  constructor(
    public buffer: Buffer,
    public offset: number = 0,
    public end: number = buffer.length,
  ) {}

  reset(buffer: Buffer, offset: number, end: number): this {
    this.buffer = buffer;
    this.offset = offset;
    this.end = end;
    return this;
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.offset;
    if (length > this.end - start) throw new ReplyError('FRAME_ERROR', 'a field runs past the end of its frame');
    this.offset = start + length;
    return start;
  }

  uint8(): number {
    return this.buffer[this.skip(1)] as number;
  }

  uint16(): number {
    return uint16At(this.buffer, this.skip(2));
  }

  uint32(): number {
    return uint32At(this.buffer, this.skip(4));
  }

  /** Exact up to 2^53, which no delivery tag or body size reaches. */
  uint64(): number {
    const high = this.uint32();
    const low = this.uint32();
    return high === 0 ? low : high * 2 ** 32 + low;
  }

  /** `likely` is returned, and nothing decoded, when that is what the bytes say. */
  shortString(likely = ''): string {
    const length = this.uint8();
    const start = this.skip(length);
    return spells(this.buffer, start, length, likely) ? likely : decodeText(this.buffer, start, this.offset);
  }

  /** A short string that is likely to have come before. */
  name(): string {
    return decodeName(this.buffer, this.skip(this.uint8()), this.offset);
  }

  /** As `name`, for a long string, which is compared with `likely` first. */
  longName(likely: string): string {
    const length = this.uint32();
    const start = this.skip(length);
    return spells(this.buffer, start, length, likely) ? likely : decodeName(this.buffer, start, this.offset);
  }

  longString(): string {
    return decodeText(this.buffer, this.skip(this.uint32()), this.offset);
  }

  /** A copy, so that keeping it does not keep the whole of a socket's chunk. */
  longBytes(): Buffer {
    return Buffer.from(this.buffer.subarray(this.skip(this.uint32()), this.offset));
  }

  expectEnd(): void {
    if (this.offset !== this.end) throw new ReplyError('FRAME_ERROR', 'a frame is longer than its fields');
  }
}

export function uint16At(buffer: Buffer, at: number): number {
  return ((buffer[at] as number) << 8) | (buffer[at + 1] as number);
}

export function uint32At(buffer: Buffer, at: number): number {
  const high = ((buffer[at] as number) << 24) | ((buffer[at + 1] as number) << 16);
  return (high | ((buffer[at + 2] as number) << 8) | (buffer[at + 3] as number)) >>> 0;
}
