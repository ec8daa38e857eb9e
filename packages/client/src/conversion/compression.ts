import { promisify } from 'node:util';
import { deflate, gzip, unzip } from 'node:zlib';
import { ConversionError, messageOf } from '../errors.js';
import { Message } from '../message.js';

export type Compression = 'gzip' | 'deflate';

const AUTO_DECOMPRESS = 'springAutoDecompress';
/** Spring writes `gzip, UTF-8`, and before 2.3 wrote `gzip:UTF-8`. */
const COMPRESSION_PREFIX = /^\s*(?:gzip|deflate)\s*(?:[,:]\s*|$)/i;

const compressors = { gzip: promisify(gzip), deflate: promisify(deflate) };
const expand = promisify(unzip);

/** A compressed copy, labelled as Spring labels it. A message that is compressed already stays as it is. */
export async function compress(message: Message, compression: Compression): Promise<Message> {
  if (isCompressed(message)) return message;
  const properties = message.properties.clone().setHeader(AUTO_DECOMPRESS, true);
  const charset = properties.contentEncoding;
  properties.contentEncoding = charset ? `${compression}, ${charset}` : compression;
  return new Message(await compressors[compression](message.body), properties);
}

export function isCompressed({ properties: { contentEncoding } }: Message): boolean {
  return contentEncoding !== undefined && contentEncoding !== 'UTF-8' && COMPRESSION_PREFIX.test(contentEncoding);
}

/** A decompressed copy. It stops, and rejects, as soon as the body passes `maxBytes`. */
export async function decompress(message: Message, maxBytes: number): Promise<Message> {
  const properties = message.properties.clone().removeHeader(AUTO_DECOMPRESS);
  const encoding = properties.contentEncoding;
  properties.contentEncoding = encoding?.replace(COMPRESSION_PREFIX, '') || undefined;
  try {
    return new Message(await expand(message.body, { maxOutputLength: maxBytes }), properties);
  } catch (cause) {
    throw new ConversionError(
      (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
        ? `The body decompresses to more than the limit of ${maxBytes} bytes.`
        : `The body is labelled ${JSON.stringify(encoding)} but cannot be decompressed: ${messageOf(cause)}.`,
      { cause },
    );
  }
}
