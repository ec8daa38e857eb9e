import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import { deflate, gzip, inflateRaw, unzip, unzipSync } from 'node:zlib';
import { ConversionError, messageOf } from '../errors.js';
import { Message } from '../message.js';
import { isZip, onlyEntryOf } from './zip.js';

export type Compression = 'gzip' | 'deflate';

const AUTO_DECOMPRESS = 'springAutoDecompress';
/** Spring writes `gzip, UTF-8`, and before 2.3 wrote `gzip:UTF-8`. Others put the charset first. */
const COMPRESSION_LABEL = /(?:^|[,:;])\s*(?:x-)?(?:gzip|deflate|zlib|zip)\s*(?:[,:;]\s*|$)/i;
/** Enough of a body to tell text from a raw deflate stream, which has no signature. */
const SAMPLE_BYTES = 256;

const compressors = { gzip: promisify(gzip), deflate: promisify(deflate) };
const expand = promisify(unzip);
const expandRaw = promisify(inflateRaw);

/** A compressed copy, labelled as Spring labels it. A message that is compressed already stays as it is. */
export async function compress(message: Message, compression: Compression): Promise<Message> {
  if (isCompressed(message)) return message;
  const properties = message.properties.clone().setHeader(AUTO_DECOMPRESS, true);
  const charset = properties.contentEncoding;
  properties.contentEncoding = charset ? `${compression}, ${charset}` : compression;
  return new Message(await compressors[compression](message.body), properties);
}

export function isCompressed({ properties: { contentEncoding } }: Message): boolean {
  return contentEncoding !== undefined && contentEncoding !== 'UTF-8' && COMPRESSION_LABEL.test(contentEncoding);
}

/** Whether a body opens as gzip, zlib or zip does, and as no JSON can. */
export function looksCompressed(body: Buffer): boolean {
  const first = body[0];
  if (first === 0x1f) return body[1] === 0x8b;
  return first === 0x78 ? body[1] === 0x01 || body[1] === 0x9c || body[1] === 0xda : isZip(body);
}

/** A decompressed copy. It stops, and rejects, as soon as the body passes `maxBytes`. The bytes tell the method. */
export async function decompress(message: Message, maxBytes: number): Promise<Message> {
  const properties = message.properties.clone().removeHeader(AUTO_DECOMPRESS);
  const encoding = properties.contentEncoding;
  properties.contentEncoding = encoding?.replace(COMPRESSION_LABEL, '') || undefined;
  const { body } = message;
  try {
    if (isPlainText(body)) return new Message(body, properties);
    const { bytes, isDeflated } = contentOf(body);
    const options = { maxOutputLength: maxBytes };
    const isRaw = !looksCompressed(body) && !hasZlibHeader(body) && /deflate/i.test(encoding ?? '');
    return new Message(isDeflated ? await (isRaw ? expandRaw : expand)(bytes, options) : bytes, properties);
  } catch (cause) {
    throw failure(cause, `is labelled ${JSON.stringify(encoding)}`, maxBytes);
  }
}

/** For a body that `looksCompressed`, though its sender did not say so. */
export function decompressUnlabelled(body: Buffer, maxBytes: number): Buffer {
  try {
    const { bytes, isDeflated } = contentOf(body);
    return isDeflated ? unzipSync(bytes, { maxOutputLength: maxBytes }) : bytes;
  } catch (cause) {
    throw failure(cause, 'opens as a compressed one', maxBytes);
  }
}

const contentOf = (body: Buffer): ReturnType<typeof onlyEntryOf> =>
  isZip(body) ? onlyEntryOf(body) : { bytes: body, isDeflated: true };

/** RFC 1950: the method 8, and two bytes that are a multiple of 31. */
const hasZlibHeader = (body: Buffer): boolean =>
  body.length > 1 && (body.readUInt8() & 0x0f) === 8 && body.readUInt16BE() % 31 === 0;

/** A proxy or a forwarder may expand a body and leave its label. */
function isPlainText(body: Buffer): boolean {
  return isUtf8(body) && !/[^\P{Cc}\t\r\n]/u.test(body.toString('utf8', 0, SAMPLE_BYTES));
}

function failure(cause: unknown, claim: string, maxBytes: number): ConversionError {
  return new ConversionError(
    (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE'
      ? `The body decompresses to more than the limit of ${maxBytes} bytes.`
      : `The body ${claim} but cannot be decompressed: ${messageOf(cause)}.`,
    { cause },
  );
}
