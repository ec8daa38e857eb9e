import { isUtf8 } from 'node:buffer';

// AMQP's strings are bytes. Where they are not UTF-8, each high byte is held as a lone surrogate, which no valid text
// contains, so that it goes out again as it came in.
const ESCAPE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeText(buffer: Buffer, start: number, end: number): string {
  const text = buffer.toString('utf8', start, end);
  if (!text.includes('\ufffd') || isUtf8(buffer.subarray(start, end))) return text;
  return buffer
    .toString('latin1', start, end)
    .replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE + byte.charCodeAt(0)));
}

const recentNames: string[] = new Array(1024).fill('');

/** For texts that recur, such as header names: one seen lately is neither decoded, nor hashed, nor kept a second time. */
export function decodeName(buffer: Buffer, start: number, end: number): string {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (hash * 31 + (buffer[at] as number)) & 0xfffff;
  const slot = hash & (recentNames.length - 1);
  if (!spells(buffer, start, end - start, recentNames[slot] as string))
    recentNames[slot] = decodeText(buffer, start, end);
  return recentNames[slot] as string;
}

export function encodeText(text: string): Buffer {
  if (!ESCAPED_BYTE.test(text)) return Buffer.from(text);
  return Buffer.concat(text.split(ESCAPED_BYTE).map((part, index) => Buffer.from(part, index % 2 ? 'latin1' : 'utf8')));
}

/** Whether the bytes are exactly this ASCII text, which is cheaper to find out than decoding them. */
export function spells(buffer: Buffer, start: number, length: number, text: string): boolean {
  if (length !== text.length) return false;
  for (let index = length - 1; index >= 0; index--) {
    const code = text.charCodeAt(index);
    if (buffer[start + index] !== code || code > 0x7f) return false;
  }
  return true;
}
