import type { ReplyError } from '../model/errors.js';
import { encodeText } from '../model/wire/text.js';
import type { Writer } from '../model/wire/writer.js';

export const CLOSE_FIELDS = { code: 'short', text: 'shortstr', cause: 'long' } as const;

/** The fields of `channel.close` and `connection.close`. `cause` is the method that failed, or 0. */
export function writeClose(writer: Writer, error: ReplyError, cause: number): void {
  writer.uint16(error.replyCode).shortString(shortened(error.message)).uint32(cause);
}

/** A text that fits a short string, cut between characters. */
export function shortened(text: string): string {
  if (text.length <= 255 && encodeText(text).length <= 255) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(252));
  return `${text.slice(0, read)}...`;
}
