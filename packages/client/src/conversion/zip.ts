// Finds the one entry of a zip file, as Spring's `ZipPostProcessor` writes it. PKWARE's APPNOTE.TXT has the layout.
import { crc32 } from 'node:zlib';

const END_SIGNATURE = Buffer.from('PK\x05\x06', 'latin1');
const END = { entries: 10, directory: 16 };
const DIRECTORY = { flags: 8, method: 10, checksum: 16, size: 20, header: 42 };
const HEADER = { nameLength: 26, extraLength: 28, length: 30 };
const ENCRYPTED = 1;
const STORED = 0;
const DEFLATED = 8;

/** Deflated, with no name and no time. */
const GZIP_HEADER = Buffer.of(0x1f, 0x8b, DEFLATED, 0, 0, 0, 0, 0, 0, 0);

export const isZip = (body: Buffer): boolean => body[0] === 0x50 && body.toString('latin1', 1, 4) === 'K\x03\x04';

/** The entry's bytes, if they are stored as they are, or else as gzip, whose reader checks the checksum and length. */
export function onlyEntryOf(zip: Buffer): { bytes: Buffer; isDeflated: boolean } {
  const end = zip.lastIndexOf(END_SIGNATURE);
  if (end < 0) throw new Error('the zip file is cut short');
  const entries = zip.readUInt16LE(end + END.entries);
  if (entries !== 1) throw new Error(`the zip file has ${entries} entries, and not one`);
  // A stream's own header lacks the sizes, so they are taken from the directory.
  const entry = zip.subarray(zip.readUInt32LE(end + END.directory));
  const header = zip.subarray(entry.readUInt32LE(DIRECTORY.header));
  const start = HEADER.length + header.readUInt16LE(HEADER.nameLength) + header.readUInt16LE(HEADER.extraLength);
  const bytes = header.subarray(start, start + entry.readUInt32LE(DIRECTORY.size));
  const method = entry.readUInt16LE(DIRECTORY.method);
  if (entry.readUInt16LE(DIRECTORY.flags) & ENCRYPTED || (method !== STORED && method !== DEFLATED)) {
    throw new Error('the zip file is encrypted, or compressed by another method than deflate');
  }
  const checksum = entry.subarray(DIRECTORY.checksum, DIRECTORY.size);
  if (method === STORED && crc32(bytes) !== checksum.readUInt32LE()) throw new Error('the zip file is damaged');
  if (method === STORED) return { bytes, isDeflated: false };
  const length = entry.subarray(DIRECTORY.size + 4, DIRECTORY.size + 8);
  return { bytes: Buffer.concat([GZIP_HEADER, bytes, checksum, length]), isDeflated: true };
}
