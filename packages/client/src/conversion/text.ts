import { ConversionError } from '../errors.js';
import type { MessageProperties } from '../message.js';
import { formatOf, UTF_8 } from './content-type.js';

/** Senders also put `binary`, `json`, `null` or a class's name in `contentEncoding`, and those say nothing. */
const CHARSET_NAME =
  /^(?:utf|ucs|unicode|iso|win|cp|ms|ibm|x-|latin|l\d|koi|gb|big5|euc|shift|sjis|ks|mac|tis|cs|.*ascii)/i;
/** Text in one of these would be misread. JSON would not parse, so there the label can be ignored. */
const CODING_NAME = /^(?:br\b|brotli|zstd|lz|snappy|compress|bz|xz|base\d|hex|quoted)/i;
/** ASCII is part of UTF-8, where to TextDecoder its name means Windows-1252. */
const MEANS_UTF_8 = /utf.?8|ascii/i;
const CHARSET_PARAMETER = /\bcharset\s*=\s*["']?([^\s"';]+)/i;

/** Spring puts the charset in `contentEncoding`; others make it a parameter of the content type. */
function charsetOf({ contentType = '', contentEncoding = '' }: MessageProperties): string {
  if (contentEncoding === UTF_8) return UTF_8;
  const label = CHARSET_PARAMETER.exec(contentEncoding)?.[1] ?? contentEncoding.replace(/["'\s]/g, '');
  const counts = CHARSET_NAME.test(label) || (CODING_NAME.test(label) && formatOf(contentType) !== 'json');
  const charset = counts ? label : CHARSET_PARAMETER.exec(contentType)?.[1];
  return charset === undefined || MEANS_UTF_8.test(charset) ? UTF_8 : charset;
}

// A leading U+FEFF is part of a string that was sent, so it is kept.
const utf8 = new TextDecoder(UTF_8, { fatal: true, ignoreBOM: true });

export function decodeText(body: Buffer, properties: MessageProperties): string {
  const charset = charsetOf(properties);
  try {
    if (charset === UTF_8) return utf8.decode(body);
    // Java writes UTF-16 big-endian, after a byte-order mark; to TextDecoder that name means little-endian.
    const label = body[0] === 0xfe && /^utf-16$/i.test(charset) ? 'utf-16be' : charset.replaceAll('_', '-');
    return new TextDecoder(label, { fatal: true }).decode(body);
  } catch (cause) {
    const { contentEncoding = charset } = properties;
    throw new ConversionError(
      `The body cannot be read as text in the encoding ${JSON.stringify(charset)}` +
        `${contentEncoding === charset ? '' : ` (its contentEncoding is ${JSON.stringify(contentEncoding)})`}. ` +
        'Have the sender name its charset in contentEncoding, or take the payload as a Buffer.',
      { cause },
    );
  }
}

export function encodeText(text: string, properties: MessageProperties): Buffer {
  const { contentType, contentEncoding } = properties;
  const hasEncoding = contentEncoding && contentEncoding !== 'identity';
  const label = hasEncoding ? contentEncoding : contentType?.match(CHARSET_PARAMETER)?.[1];
  if (label !== undefined && !/^utf-?8$/i.test(label)) {
    throw new ConversionError(
      `Text is sent as UTF-8, but the message's properties say ${JSON.stringify(label)}. ` +
        'Encode the text yourself and send the Buffer.',
    );
  }
  properties.contentEncoding ??= UTF_8;
  return Buffer.from(text);
}
