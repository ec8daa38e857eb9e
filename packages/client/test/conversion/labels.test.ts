import 'reflect-metadata';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import {
  DefaultMessageConverter,
  decompress,
  isCompressed,
  packBatch,
  TypeRegistry,
  unpackBatch,
} from '../../src/conversion/index.js';
import { PayloadReader } from '../../src/conversion/payload-reader.js';
import { Message } from '../../src/message.js';
import { json, setUp } from './support.js';

const { read } = setUp([], { maxDecompressedBytes: 1000 });

class Item {}

const ITEM = { id: 7, name: 'é' };
const BODY = Buffer.from(JSON.stringify(ITEM));
/** That body, as `java.util.zip.ZipOutputStream` writes it. */
const ZIP = Buffer.from(
  '504b0304140008080800388d245e00000000000000000000000004000000616d7170ab56ca4c51b232d751ca4bcc4d55b2523abc52a916' +
    '00504b07087056a7e31600000014000000504b01021400140008080800388d245e7056a7e3160000001400000004000000000000000000' +
    '0000000000000000616d7170504b0506000000000100010032000000480000000000',
  'hex',
);

async function receive(body, properties, type?) {
  const message = new Message(Buffer.from(body), properties);
  return read(isCompressed(message) ? await decompress(message, 1000) : message, type);
}

const ENCODINGS = [
  ...[undefined, '', 'utf8', 'UTF_8', ' "utf-8" ', 'charset=utf-8', 'US-ASCII', 'binary', '8bit', 'null', 'None'],
  ...['json', 'application/json', 'System.Text.UTF8Encoding', 'Unicode (UTF-8)', 'gzip', 'deflate, UTF-8'],
];

describe('sloppy labels', () => {
  it.each(ENCODINGS)('reads JSON and text whose contentEncoding is %j', async (contentEncoding) => {
    const types = [undefined, 'json', 'text/plain', 'utf-8', 'application/x-java-serialized-object', 'x/y; charset='];
    for (const contentType of types) expect(await receive(BODY, { contentType, contentEncoding }, Item)).toEqual(ITEM);
    expect(await receive('é', { contentType: 'text/plain', contentEncoding })).toBe('é');
  });

  it.each(['JSON', 'application.json', 'applicaton/json', '"application/json"', 'undefined', 'utf-8', ' '])(
    'gives an untyped handler the JSON under the content type %j',
    async (contentType) => expect(await receive(`\ufeff${BODY}`, { contentType })).toEqual(ITEM),
  );

  it("takes the content type's charset when the encoding names none, and Java's names for charsets", async () => {
    const latin = Buffer.of(0xe9);
    expect(await receive(latin, { contentType: 'text/plain; charset=latin1', contentEncoding: 'binary' })).toBe('é');
    for (const contentEncoding of ['ISO8859_1', 'latin-1', 'ISO_8859-1:1987'])
      expect(await receive(latin, { contentType: 'text/plain', contentEncoding })).toBe('é');
    expect(await receive([0x80], { contentType: 'text/plain', contentEncoding: 'windows-1252' })).toBe('€');
    expect(await receive([0xb0, 0xa1], { contentType: 'text/plain', contentEncoding: 'ks_c_5601-1987' })).toBe('가');
  });

  it('takes nothing for JSON, or for a compressed body, that is not', async () => {
    expect(await receive('[INFO] started', {})).toEqual(Buffer.from('[INFO] started'));
    expect(await receive('\n[1', { contentType: 'protobuf' })).toEqual(Buffer.from('\n[1'));
    for (const text of ['xکتاب', 'x\x01a']) expect(setUp().roundTrip(text)).toBe(text);
    expect(await receive(`${BODY}\0`, { contentType: 'application/json,charset=binary' })).toEqual(ITEM);
  });

  it('refuses what it would misread', async () => {
    for (const contentEncoding of ['base64', 'UTF-32', 'Cp037'])
      await expect(receive('aGk=', { contentType: 'text/plain', contentEncoding })).rejects.toThrow(contentEncoding);
    const brotli = receive(brotliCompressSync(BODY), { contentType: 'application/json', contentEncoding: 'br' });
    await expect(brotli).rejects.toThrow(/contentEncoding is "br"/);
  });

  it('gives a schema the JSON in text or bytes, unless it takes them as they are', async () => {
    const types = new TypeRegistry();
    const conversion = { converter: new DefaultMessageConverter(types), types, maxDecompressedBytes: 1000 };
    const by = async (schema, contentType) =>
      (await PayloadReader.create(conversion, Object, schema)).read(new Message(BODY, { contentType }));
    for (const contentType of ['text/plain', 'application/octet-stream']) {
      expect(await by(z.object({ id: z.number() }), contentType)).toEqual({ id: 7 });
      await expect(by(z.object({ id: z.string() }), contentType)).rejects.toThrow(/payload.id/);
    }
    expect(await by(z.string(), 'text/plain')).toBe(String(BODY));
  });
});

describe('compressed bodies', () => {
  const bodies = { gzip: gzipSync(BODY), zlib: deflateSync(BODY), zip: ZIP };

  it.each([undefined, 'UTF-8', 'zip, UTF-8', 'zip:UTF-8', 'UTF-8, gzip', 'x-gzip', 'deflate'])(
    'reads each method under the label %j',
    async (contentEncoding) => {
      for (const body of Object.values(bodies))
        expect(await receive(body, { contentType: 'application/json', contentEncoding })).toEqual(ITEM);
    },
  );

  it('reads a deflate stream without its header, as .NET writes it', async () => {
    expect(await receive(deflateRawSync(BODY), { contentEncoding: 'deflate' }, Item)).toEqual(ITEM);
    expect(await receive(deflateRawSync('a'), { contentEncoding: 'deflate' }, String)).toBe('a');
  });

  it('leaves a file that is sent as bytes as it is', async () => {
    for (const body of Object.values(bodies)) {
      expect(await receive(body, { contentType: 'application/zip' })).toEqual(body);
      expect(await receive(body, { contentType: 'application/json' }, Buffer)).toEqual(body);
    }
  });

  it('holds a body to the limit, labelled or not', async () => {
    await expect(receive(gzipSync(' '.repeat(1001)), {}, Item)).rejects.toThrow(/limit of 1000 bytes/);
    await expect(decompress(new Message(ZIP, { contentEncoding: 'zip' }), 10)).rejects.toThrow(/limit of 10 bytes/);
  });

  it('expands no item of a batch, since each would have the whole limit', () => {
    const item = new Message(gzipSync(BODY), { contentType: 'application/json' });
    expect(() => unpackBatch(packBatch([item, item])).map((each) => read(each))).toThrow(/cannot be read as text/);
  });

  it('reads a damaged zip file rightly, or refuses it', async () => {
    const damage = fc.tuple(fc.nat(ZIP.length - 1), fc.nat(255), fc.boolean());
    await fc.assert(
      fc.asyncProperty(damage, async ([at, byte, isCut]) => {
        const body = isCut ? ZIP.subarray(0, at + 4) : Buffer.from(ZIP).fill(byte, at, at + 1);
        const result = await receive(body, { contentEncoding: 'zip' }, Item).catch((error) => error.code);
        expect([ITEM, 'CONVERSION_FAILED']).toContainEqual(result);
      }),
      { seed: 12, numRuns: 1000 },
    );
  });
});

describe("what Spring's JSON converter writes for plain values", () => {
  it('reads a byte[] as its bytes', () => {
    const bytes = json('"AQID"', { __TypeId__: '[B' });
    expect([read(bytes, Buffer), read(bytes), setUp().types.typeOf(bytes)]).toEqual([
      Buffer.of(1, 2, 3),
      Buffer.of(1, 2, 3),
      Buffer,
    ]);
    expect(read(json('"AQID"'), Buffer)).toEqual(Buffer.from('"AQID"'));
  });

  it('reads JSON that was sent as a String or a byte[]', () => {
    expect(read(json(JSON.stringify(String(BODY)), { __TypeId__: 'java.lang.String' }), Item)).toEqual(ITEM);
    expect(read(json(`"${BODY.toString('base64')}"`, { __TypeId__: '[B' }), Item)).toEqual(ITEM);
  });

  it('gives null, and never the text null, for a string', () => {
    expect([json('null'), json(' null\n'), json('"null"')].map((message) => read(message, String))).toEqual([
      null,
      null,
      'null',
    ]);
    expect(setUp().roundTrip(null, String)).toBeNull();
    expect(setUp().roundTrip('null', String)).toBe('null');
  });
});
