import { decodeText } from '../model/wire/text.js';
import { type Frame, NO_BODY } from './frame.js';
import { FatalStompError } from './stomp-error.js';

/** The most bytes that a frame's command and headers may take. */
export const MAX_HEAD_SIZE = 64 * 1024;
export const MAX_HEADERS = 1000;

const NUL = 0x00;
const LF = 0x0a;
const CR = 0x0d;
const UNESCAPED: Record<string, string> = { '\\\\': '\\', '\\c': ':', '\\n': '\n', '\\r': '\r' };

interface Head {
  command: string;
  headers: Map<string, string>;
  contentLength: number | undefined;
}

/** Turns a client's bytes into frames, in time that is linear in their length however they are split. */
export class FrameParser {
  private buffer: Buffer = NO_BODY;
  /** The unread bytes are `buffer[start..end]`. What lies before them is never overwritten. */
  private start = 0;
  private end = 0;
  /** How many unread bytes are known not to hold the end of the part being read. */
  private searched = 0;
  private head: Head | undefined;
  /** A copy, so that a small message in a queue does not keep a whole read buffer alive. */
  private body: Buffer | undefined;
  private bodyFilled = 0;

  constructor(private readonly maxBodySize: number) {}

  push(chunk: Buffer): void {
    const unread = this.end - this.start;
    if (unread === 0) {
      this.buffer = chunk;
      this.start = 0;
      this.end = chunk.length;
      return;
    }
    if (this.end + chunk.length > this.buffer.length) {
      const larger = Buffer.allocUnsafe(2 * unread + chunk.length);
      this.buffer.copy(larger, 0, this.start, this.end);
      this.buffer = larger;
      this.start = 0;
      this.end = unread;
    }
    this.end += chunk.copy(this.buffer, this.end);
  }

  /** The next whole frame, if one has arrived. Throws a `FatalStompError` for input that is malformed or too large. */
  next(): Frame | undefined {
    this.head ??= this.readHead();
    const body = this.head && this.readBody(this.head.contentLength);
    if (!this.head || !body) {
      if (this.start === this.end) this.push(NO_BODY);
      return undefined;
    }
    const { command, headers } = this.head;
    this.head = undefined;
    return { command, headers, body };
  }

  private readHead(): Head | undefined {
    const { buffer } = this;
    while (this.start < this.end && isPadding(buffer[this.start])) this.start++;
    const { start } = this;
    const stop = Math.min(this.end, start + MAX_HEAD_SIZE);
    for (let at = start + this.searched; at < stop; at++) {
      if (buffer[at] !== LF) continue;
      const blankLine = buffer[at - 1] === CR ? at - 1 : at;
      if (buffer[blankLine - 1] !== LF) continue;
      this.advanceTo(at + 1);
      return parseHead(decodeHead(buffer, start, blankLine));
    }
    this.searched = stop - start;
    if (this.searched === MAX_HEAD_SIZE) throw tooLarge(`Its command and headers exceed ${MAX_HEAD_SIZE} bytes`);
    return undefined;
  }

  private readBody(contentLength: number | undefined): Buffer | undefined {
    if (!this.body) {
      const size = contentLength ?? this.bytesBeforeNul();
      if (size > this.maxBodySize) throw tooLarge(`Its body exceeds ${this.maxBodySize} bytes`);
      if (contentLength === undefined && this.start + size === this.end) return undefined;
      this.body = size === 0 ? NO_BODY : Buffer.allocUnsafe(size);
      this.bodyFilled = 0;
    }
    const { buffer, body } = this;
    const copied = buffer.copy(body, this.bodyFilled, this.start, this.end);
    this.bodyFilled += copied;
    this.advanceTo(this.start + copied);
    if (this.start === this.end) return undefined;
    if (buffer[this.start++] !== NUL)
      throw malformed(`No NUL follows the ${body.length} bytes that content-length announced`);
    this.body = undefined;
    return body;
  }

  /** All the unread bytes, if there is no NUL among them. */
  private bytesBeforeNul(): number {
    const found = this.buffer.subarray(this.start + this.searched, this.end).indexOf(NUL);
    this.searched = found < 0 ? this.end - this.start : this.searched + found;
    return this.searched;
  }

  private advanceTo(position: number): void {
    this.start = position;
    this.searched = 0;
  }
}

/** Heart-beats, and the stray NULs that some clients leave between frames. */
function isPadding(byte: number | undefined): boolean {
  return byte === LF || byte === CR || byte === NUL;
}

/** Bytes that are not UTF-8 go out again as they came in, and do not change how the other lines read. */
function decodeHead(buffer: Buffer, start: number, end: number): string {
  const text = buffer.toString('utf8', start, end);
  if (!text.includes('\uFFFD')) return text;
  const decodeLine = (line: string, at: number): string => decodeText(buffer, start + at, start + at + line.length);
  return buffer.toString('latin1', start, end).replace(/.+/g, decodeLine);
}

/** `text` is whole lines: the command, then the headers. */
function parseHead(text: string): Head {
  const lines = text.includes('\r') ? text.replaceAll('\r\n', '\n') : text;
  if (lines.includes('\r')) throw malformed('A carriage return in a header must be escaped as \\r');
  let lineEnd = lines.indexOf('\n');
  const command = lines.slice(0, lineEnd);
  const hasEscapes = lines.includes('\\');
  const headers = new Map<string, string>();
  for (let count = 1; lineEnd < lines.length - 1; count++) {
    if (count > MAX_HEADERS) throw tooLarge(`It has more than ${MAX_HEADERS} headers`);
    const lineStart = lineEnd + 1;
    lineEnd = lines.indexOf('\n', lineStart);
    const colon = lines.indexOf(':', lineStart);
    // The line itself stays out of the error, since it may be a password.
    if (colon < 0 || colon > lineEnd) throw malformed(`Header ${count} has no colon`);
    let name = lines.slice(lineStart, colon);
    let value = lines.slice(colon + 1, lineEnd);
    if (hasEscapes) {
      name = unescapeHeader(name, command);
      value = unescapeHeader(value, command);
    }
    if (!headers.has(name)) headers.set(name, value);
  }
  // Like RabbitMQ, ignore content-length on the frames that carry no body: clients echo a MESSAGE's headers in its ACK.
  const length = command === 'SEND' ? headers.get('content-length') : undefined;
  if (length !== undefined && !/^ *\d+ *$/.test(length)) throw malformed('content-length must be a number of bytes');
  return { command, headers, contentLength: length === undefined ? undefined : Number(length) };
}

function unescapeHeader(text: string, command: string): string {
  return text.replace(/\\.?/gs, (sequence) => {
    // Clients that follow the specification do not escape CONNECT, so a backslash there may be just that.
    const character = UNESCAPED[sequence] ?? (command === 'CONNECT' ? sequence : undefined);
    if (character === undefined) throw malformed('A backslash in a header must start one of \\\\, \\c, \\n and \\r');
    return character;
  });
}

function malformed(reason: string): FatalStompError {
  return new FatalStompError('Malformed frame', `${reason}.\n`);
}

function tooLarge(reason: string): FatalStompError {
  return new FatalStompError('Frame too large', `${reason}.\n`);
}
