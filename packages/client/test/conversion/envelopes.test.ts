import { deflateSync, gunzipSync, gzipSync, inflateSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compress, decompress, isBatch, isCompressed, packBatch, unpackBatch } from '../../src/conversion/index.js';
import { Message } from '../../src/message.js';
import { setUp } from './support.js';

const { write, read } = setUp();

describe('compression', () => {
  it.each([
    ['gzip', gunzipSync],
    ['deflate', inflateSync],
  ] as const)('labels %s as Spring does', async (name, expand) => {
    const original = write('héllo');
    const compressed = await compress(original, name);
    expect(compressed.properties).toMatchObject({
      contentEncoding: `${name}, UTF-8`,
      headers: { springAutoDecompress: true },
    });
    expect(expand(compressed.body).toString()).toBe('héllo');
    expect([isCompressed(original), isCompressed(compressed)]).toEqual([false, true]);
    expect(await decompress(compressed, 100)).toEqual(original);
    expect(await compress(compressed, name)).toBe(compressed);
  });

  it.each([
    ['gzip:ISO-8859-1', gzipSync, 'latin1'],
    ['deflate, ISO-8859-1', deflateSync, 'latin1'],
    ['GZIP', gzipSync, 'utf8'],
  ] as const)('reads %s and leaves the original intact', async (contentEncoding, shrink, charset) => {
    const received = new Message(shrink(Buffer.from('é', charset)), { contentType: 'text/plain', contentEncoding });
    expect(isCompressed(received)).toBe(true);
    expect(read(await decompress(received, 100))).toBe('é');
    expect(received.properties.contentEncoding).toBe(contentEncoding);
  });

  it('stops at the limit, long before the end of a huge body', async () => {
    const megabyte = gzipSync(Buffer.alloc(2 ** 20));
    const huge = new Message(Buffer.concat(Array(8000).fill(megabyte)), { contentEncoding: 'gzip' });
    await expect(decompress(huge, 2 ** 20)).rejects.toThrow(/more than the limit of 1048576 bytes/);
    expect((await decompress(new Message(megabyte, huge.properties), 2 ** 20)).body).toHaveLength(2 ** 20);
  });

  it('refuses a body that is cut short or damaged', async () => {
    for (const body of [gzipSync('hello').subarray(0, 15), gzipSync('hello').subarray(1)]) {
      await expect(decompress(new Message(body, { contentEncoding: 'gzip' }), 100)).rejects.toThrow(
        /cannot be decompressed/,
      );
    }
  });
});

describe('batches', () => {
  const batchOf = (body: Buffer) => new Message(body, { headers: { springBatchFormat: 'lengthHeader4' } });

  it("uses Spring's format", () => {
    const batch = packBatch([write('a'), write('bc')]);
    expect(batch.body.toString('hex')).toBe('0000000161000000026263');
    expect(batch.properties.headers).toEqual({ springBatchFormat: 'lengthHeader4', amqp_batchSize: 2 });
    expect([isBatch(batch), isBatch(packBatch([write('a')]))]).toEqual([true, false]);
  });

  it('unpacks what it packed, into messages that are no longer batches', () => {
    fc.assert(
      fc.property(fc.array(fc.uint8Array(), { minLength: 2 }), (bodies) => {
        const messages = bodies.map((body) => write(body));
        expect(unpackBatch(packBatch(messages))).toEqual(messages);
      }),
      { seed: 3 },
    );
  });

  it('refuses to pack messages that one set of properties would misdescribe', () => {
    expect(() => packBatch([write({ at: 'x' }), write({ at: new Date() })])).toThrow(/cannot share a batch/);
  });

  it('packs messages that differ only in their trace, and keeps the first', () => {
    const traced = (headers) => write('a', { headers });
    const batch = packBatch([traced({ traceparent: '1' }), traced({ traceparent: '2', tracestate: 'x' })]);
    expect(batch.properties.headers.traceparent).toBe('1');
  });

  it.each(['', '0000', '0000000561', '000000016100', 'ffffffff'])('refuses the broken body "%s"', (hex) => {
    expect(() => unpackBatch(batchOf(Buffer.from(hex, 'hex')))).toThrow(/cut short/);
  });

  it('refuses a batch of too many items', () => {
    expect(() => unpackBatch(batchOf(Buffer.alloc(4_000_000)))).toThrow(/more than 100000/);
  });
});
