import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encodeFrames, headerLine, OutgoingFrame } from '../../src/stomp/frame.js';
import { MAX_HEAD_SIZE, MAX_HEADERS } from '../../src/stomp/frame-parser.js';
import { fuzzParser, parseAll } from './fuzz.js';

const parse = (text: string) => parseAll(Buffer.from(text));
const headersOf = (text: string) => Object.fromEntries(parse(text).frames[0]!.headers);

describe('the STOMP frame parser', () => {
  it('reads back whatever the writer wrote, however it is split', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab:\\\n\r cné€😀') });
    const frame = fc.record({
      command: fc.constant('SEND'),
      headers: fc.uniqueArray(fc.tuple(text, text), { selector: ([name]) => name }).map((pairs) => new Map(pairs)),
      body: fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes)),
    });
    const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
    const property = fc.property(fc.array(frame), sizes, (frames, pieces) => {
      const written = frames.map(
        ({ command, headers, body }) =>
          new OutgoingFrame(command, [...headers].map(([name, value]) => headerLine(name, value)).join(''), body),
      );
      let piece = 0;
      const read = parseAll(Buffer.concat(encodeFrames(written, 4)), () => pieces[piece++ % pieces.length]!);
      for (const { headers } of read.frames) headers.delete('content-length');
      expect(read).toEqual({ frames });
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('reads damaged input the same way however it is split, and never crashes', () => {
    const { frames, refusals } = fuzzParser(3000, 7);
    expect(frames).toBeGreaterThan(3000);
    expect(refusals).toBeGreaterThan(300);
  });

  it('takes CRLF line ends, and heart-beats and NULs between frames', () => {
    const { frames } = parse('\r\n\0\nSEND\r\na:1\r\n\r\nx\r\n\0\n\r\n\0ACK\n\n\0');
    expect(frames.map(({ command, body }) => [command, `${body}`])).toEqual([
      ['SEND', 'x\r\n'],
      ['ACK', ''],
    ]);
  });

  it('keeps the first of a repeated header, and colons and spaces in a value', () => {
    expect(headersOf('SEND\na: x:y \na:z\nb:\n\n\0')).toEqual({ a: ' x:y ', b: '' });
  });

  it('takes a lone backslash in CONNECT', () => {
    expect(headersOf('CONNECT\nlogin:DOMAIN\\user\n\n\0')).toEqual({ login: 'DOMAIN\\user' });
  });

  it('ignores content-length on frames other than SEND', () => {
    expect(parse('ACK\ncontent-length:20\n\n\0').frames).toHaveLength(1);
  });

  it('writes no NUL into a header', () => {
    expect(headerLine('a', 'b\0MESSAGE\n')).toBe('a:b\uFFFDMESSAGE\\n\n');
  });

  it.each([
    ['a header without a colon', 'SEND\na:1\nsecret\nb:2\n\n\0', 'Header 2 has no colon'],
    ['an unknown escape', 'SEND\na:\\t\n\n\0', 'backslash'],
    ['a trailing backslash', 'SEND\na:\\\n\n\0', 'backslash'],
    ['a bare carriage return', 'SEND\na:1\r2\n\n\0', 'carriage return'],
    ['a negative length', 'SEND\ncontent-length:-1\n\n\0', 'number of bytes'],
    ['a length that is too short', 'SEND\ncontent-length:1\n\nab\0', 'No NUL follows'],
    ['a large body, as soon as it is announced', 'SEND\ncontent-length:1025\n\n', 'exceeds 1024 bytes'],
    ['a large body, before it ends', `SEND\n\n${'x'.repeat(1025)}`, 'exceeds 1024 bytes'],
    ['large headers, before they end', `SEND\na:${'x'.repeat(MAX_HEAD_SIZE)}`, 'exceed 65536 bytes'],
    ['too many headers', `SEND\n${'a:\n'.repeat(MAX_HEADERS + 1)}\n\0`, 'more than 1000 headers'],
  ])('refuses %s', (_, text, reason) => {
    expect(parse(text)).toEqual({ frames: [], refusal: expect.stringContaining(reason) });
  });

  it('takes a frame that is at every limit, a byte at a time', () => {
    const lines = `SEND\n${'a:\n'.repeat(MAX_HEADERS - 1)}b:`;
    const input = Buffer.from(`${lines.padEnd(MAX_HEAD_SIZE - 2, 'x')}\n\n${'y'.repeat(200_000)}\0`);
    expect(parseAll(input, () => 1, 200_000).frames[0]!.body.length).toBe(200_000);
  });
});
