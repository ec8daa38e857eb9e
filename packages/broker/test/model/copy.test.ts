import fc from 'fast-check';
import { expect, test } from 'vitest';
import { copyBytes } from '../../src/model/wire/copy.js';

const memory = Buffer.from(Uint8Array.from({ length: 300_000 }, (_, index) => (index * 7) % 251).buffer);
const small = Buffer.from(memory.subarray(0, 5000));
const SOURCES = [memory, memory.subarray(1001), small, small.subarray(13), Buffer.from(memory.subarray(9, 400))];

test('copies what Buffer.copy would, from whichever buffers in turn', () => {
  const copy = fc.tuple(fc.nat(SOURCES.length - 1), fc.nat(100), fc.nat(100), fc.nat(100));
  fc.assert(
    fc.property(fc.array(copy), (copies) => {
      const [actual, expected] = [Buffer.alloc(210).subarray(10), Buffer.alloc(200)];
      for (const [which, start, length, at] of copies) {
        copyBytes(SOURCES[which]!, start, start + length, actual, at);
        SOURCES[which]!.copy(expected, at, start, start + length);
        expect(actual.equals(expected)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
