export const VERSIONS = ['1.0', '1.1', '1.2'] as const;

/** A frame from a client. Of a repeated header, only the first value is kept. */
export interface Frame {
  readonly command: string;
  readonly headers: Map<string, string>;
  readonly body: Buffer;
}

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

/** `headerLines` is a run of `headerLine`s without `content-length`. As on RabbitMQ, a line feed follows the frame. */
export function encodeFrame(command: string, headerLines: string, body?: Buffer): Buffer {
  const bodySize = body?.length ?? 0;
  const head = `${command}\n${headerLines}${bodySize > 0 ? `content-length:${bodySize}\n` : ''}\n`;
  const bodyStart = Buffer.byteLength(head);
  const bytes = Buffer.allocUnsafe(bodyStart + bodySize + 2);
  bytes.write(head);
  if (body) bytes.set(body, bodyStart);
  bytes[bodyStart + bodySize] = 0;
  bytes[bodyStart + bodySize + 1] = 0x0a;
  return bytes;
}
