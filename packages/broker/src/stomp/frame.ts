import { encodeText } from '../model/wire/text.js';

export const VERSIONS = ['1.0', '1.1', '1.2'] as const;

/** A frame from a client. Of a repeated header, only the first value is kept. */
export interface Frame {
  readonly command: string;
  readonly headers: Map<string, string>;
  readonly body: Buffer;
}

export const NO_BODY = Buffer.alloc(0);
export const HEART_BEAT = '\n';

const ESCAPES: Record<string, string> = { '\\': '\\\\', ':': '\\c', '\n': '\\n', '\r': '\\r', '\0': '\uFFFD' };
const NEEDS_ESCAPE = /[\\:\n\r\0]/;
const EVERY_ESCAPE = new RegExp(NEEDS_ESCAPE, 'g');

/** STOMP has no escape for NUL, and many clients would end the frame there, so it becomes U+FFFD. */
function escapeHeader(text: string): string {
  return NEEDS_ESCAPE.test(text) ? text.replace(EVERY_ESCAPE, (character) => ESCAPES[character] as string) : text;
}

export function headerLine(name: string, value: string): string {
  return `${escapeHeader(name)}:${escapeHeader(value)}\n`;
}

/** A frame for a client. Its body is not copied until it is written, and a large one not even then. */
export class OutgoingFrame {
  /** Its bytes on the wire. */
  readonly size: number;
  /** Text if it is all ASCII. */
  private readonly head: string | Buffer;

  /** `headerLines` is a run of `headerLine`s without `content-length`. */
  constructor(
    command: string,
    headerLines: string,
    readonly body: Buffer = NO_BODY,
  ) {
    const head = `${command}\n${headerLines}${body.length > 0 ? `content-length:${body.length}\n` : ''}\n`;
    this.head = Buffer.byteLength(head) === head.length ? head : encodeText(head);
    this.size = this.head.length + body.length + 2;
  }

  /** Returns the offset after what it wrote. */
  writeHead(target: Buffer, at: number): number {
    const { head } = this;
    return at + (typeof head === 'string' ? target.write(head, at, 'latin1') : head.copy(target, at));
  }
}

/** The frames' bytes, in pieces: each body of more than `mostToCopy` bytes is a piece of its own. */
export function encodeFrames(frames: readonly OutgoingFrame[], mostToCopy = Infinity): Buffer[] {
  let copiedSize = 0;
  for (const { size, body } of frames) copiedSize += body.length > mostToCopy ? size - body.length : size;
  const bytes = Buffer.allocUnsafe(copiedSize);
  const pieces: Buffer[] = [];
  let pieceStart = 0;
  let at = 0;
  for (const frame of frames) {
    const { body } = frame;
    at = frame.writeHead(bytes, at);
    if (body.length > mostToCopy) {
      pieces.push(bytes.subarray(pieceStart, at), body);
      pieceStart = at;
    } else {
      bytes.set(body, at);
      at += body.length;
    }
    // As on RabbitMQ, a line feed follows the NUL.
    bytes[at++] = 0;
    bytes[at++] = 0x0a;
  }
  pieces.push(bytes.subarray(pieceStart));
  return pieces;
}
