import { ConversionError } from '../errors.js';
import type { MessageProperties } from '../message.js';

export const JSON_CONTENT = 'application/json';
export const TEXT_CONTENT = 'text/plain';
export const BYTES_CONTENT = 'application/octet-stream';
export const UTF_8 = 'UTF-8';

export type BodyFormat = 'json' | 'text' | 'bytes' | 'java' | 'unlabelled';

/** A content type in lower case, without its parameters. */
export function mediaTypeOf(contentType: string): string {
  return contentType.replace(/;.*/s, '').trim().toLowerCase();
}

export function formatOf(contentType: string | undefined): BodyFormat {
  if (contentType === JSON_CONTENT) return 'json';
  if (!contentType) return 'unlabelled';
  const mediaType = mediaTypeOf(contentType);
  if (/(?:^|[/+]|\/x-)json$/.test(mediaType)) return 'json';
  if (/^text(?:\/|$)|[/+]xml$/.test(mediaType)) return 'text';
  return mediaType === 'application/x-java-serialized-object' ? 'java' : 'bytes';
}

/** Spring puts the charset in `contentEncoding`; others make it a parameter of the content type. */
function charsetOf({ contentType, contentEncoding }: MessageProperties): string {
  if (contentEncoding && contentEncoding !== 'identity') return contentEncoding;
  return contentType?.match(/;\s*charset\s*=\s*"?([^\s";]+)/i)?.[1] ?? UTF_8;
}

// A leading U+FEFF is part of a string that was sent, so it is kept.
const utf8 = new TextDecoder(UTF_8, { fatal: true, ignoreBOM: true });

export function decodeText(body: Buffer, properties: MessageProperties): string {
  const charset = charsetOf(properties);
  try {
    if (charset === UTF_8) return utf8.decode(body);
    // Java writes UTF-16 big-endian, after a byte-order mark; to TextDecoder that name means little-endian.
    const label = body[0] === 0xfe && /^utf-16$/i.test(charset) ? 'utf-16be' : charset;
    return new TextDecoder(label, { fatal: true }).decode(body);
  } catch (cause) {
    throw new ConversionError(
      `The body cannot be read as text in the encoding ${JSON.stringify(charset)}. ` +
        'Have the sender name its charset in contentEncoding, or take the payload as a Buffer.',
      { cause },
    );
  }
}

export function encodeText(text: string, properties: MessageProperties): Buffer {
  const charset = charsetOf(properties);
  if (charset !== UTF_8 && !/^utf-?8$/i.test(charset)) {
    throw new ConversionError(
      `Text is sent as UTF-8, but the message's properties say ${JSON.stringify(charset)}. ` +
        'Encode the text yourself and send the Buffer.',
    );
  }
  properties.contentEncoding ??= UTF_8;
  return Buffer.from(text);
}
