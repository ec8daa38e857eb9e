import { ConversionError } from '../errors.js';
import type { MessageProperties } from '../message.js';
import { formatOf, UTF_8 } from './content-type.js';

/** Text in one of these would be misread as UTF-8. JSON would not parse, so there the label can be ignored. */
const OTHER_CODING = /^(?:br\b|brotli|zstd|lz|snappy|compress|bz|xz|base\d|hex|quoted|utf|ucs|unicode|(?:cp|ibm)\d)/i;
/** ASCII is part of UTF-8, where to TextDecoder its name means Windows-1252. */
const MEANS_UTF_8 = /utf.?8|ascii/i;
const CHARSET_PARAMETER = /\bcharset\s*=\s*["']?([^\s"';]+)/i;

/** TextDecoder's name for a charset. Java and Python write some with other separators. */
function labelOf(name: string): string | undefined {
  if (MEANS_UTF_8.test(name)) return UTF_8;
  return [name, name.replaceAll('_', '-'), name.replace(/[-_]/g, '')].find((label) => {
    try {
      return label !== '' && new TextDecoder(label);
    } catch {
      return false;
    }
  });
}

/** Spring puts the charset in `contentEncoding`, and others in the content type. `binary`, `null` and the like say nothing. */
function charsetIn(contentEncoding: string, contentType: string): string {
  const encoding = CHARSET_PARAMETER.exec(contentEncoding)?.[1] ?? contentEncoding.replace(/["'\s]/g, '');
  const names = [encoding, CHARSET_PARAMETER.exec(contentType)?.[1] ?? ''];
  const isJson = formatOf(contentType) === 'json';
  return names.map((name) => labelOf(name) ?? (!isJson && OTHER_CODING.test(name) && name)).find(Boolean) || UTF_8;
}

/** A queue's messages have the same labels as a rule, and an unknown one is slow to look up. */
let latest = { contentEncoding: '', contentType: '', charset: UTF_8 };

function charsetOf({ contentType = '', contentEncoding = '' }: MessageProperties): string {
  if (contentEncoding === UTF_8 || (contentEncoding === '' && !contentType.includes('='))) return UTF_8;
  if (latest.contentEncoding !== contentEncoding || latest.contentType !== contentType) {
    latest = { contentEncoding, contentType, charset: charsetIn(contentEncoding, contentType) };
  }
  return latest.charset;
}

// A leading U+FEFF is part of a string that was sent, so it is kept.
const utf8 = new TextDecoder(UTF_8, { fatal: true, ignoreBOM: true });

export function decodeText(body: Buffer, properties: MessageProperties): string {
  const charset = charsetOf(properties);
  try {
    if (charset === UTF_8) return utf8.decode(body);
    // Java writes UTF-16 big-endian, after a byte-order mark; to TextDecoder that name means little-endian.
    const label = body[0] === 0xfe && /^utf-16$/i.test(charset) ? 'utf-16be' : charset;
    const decoder = new TextDecoder(label, { fatal: true });
    // Unless it is streaming, Node 20 reads Windows-1252 as Latin-1, which has no euro sign.
    return decoder.decode(body, { stream: true }) + decoder.decode();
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
