import fc from 'fast-check';
import { expect, test } from 'vitest';
import { frame } from '../../../../test/support/wire/index.js';
import { FrameReader } from '../../src/amqp/frame-reader.js';

const frames = fc.array(
  fc.record({
    type: fc.constantFrom(1, 2, 3, 3, 8),
    payload: fc.tuple(fc.oneof(fc.nat(20), fc.nat(8000)), fc.uint8Array({ minLength: 1, maxLength: 7 })),
  }),
);
const chunkSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 5000 })), {
  minLength: 1,
});

function cut(stream, sizes) {
  const chunks: Buffer[] = [];
  for (let at = 0; at < stream.length; at += chunks.at(-1)!.length) {
    chunks.push(stream.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}

test('frames come out the same however the stream is cut, and whenever the reader is stopped', () => {
  fc.assert(
    fc.property(frames, chunkSizes, fc.infiniteStream(fc.boolean()), (specs, sizes, coins) => {
      // Each frame has a channel of its own, which tells the pieces of one body frame from the next frame.
      const sent = specs.map(({ type, payload: [size, fill] }) => ({
        type,
        hex: Buffer.alloc(size, fill).toString('hex'),
      }));
      const got: typeof sent = [];
      const handler = {
        frame(type, channel, buffer, start, end) {
          if (type === 1 && coins.next().value) return false;
          expect(channel).toBeGreaterThanOrEqual(got.length - (type === 3 ? 1 : 0));
          got[channel] = { type, hex: (got[channel]?.hex ?? '') + buffer.toString('hex', start, end) };
          return true;
        },
      };
      const reader = new FrameReader(handler, 8192);
      const stream = Buffer.concat(sent.map(({ type, hex }, channel) => frame(type, channel, Buffer.from(hex, 'hex'))));
      for (const chunk of cut(stream, sizes)) {
        reader.push(chunk);
        if (reader.stopped && coins.next().value) reader.resume();
      }
      while (reader.stopped) reader.resume();
      expect(got).toEqual(sent);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a body frame with a wrong end marker is never handed on whole', () => {
  const stream = frame(3, 1, Buffer.alloc(6000)).fill(0, 6007);
  fc.assert(
    fc.property(chunkSizes, (sizes) => {
      let received = 0;
      const count = (_type, _channel, _buffer, start, end) => {
        received += end - start;
        return true;
      };
      const reader = new FrameReader({ frame: count }, 8192);
      expect(() => cut(stream, sizes).map((chunk) => reader.push(chunk))).toThrow('invalid_frame_end_marker');
      expect(received).toBeLessThan(6000);
    }),
    { seed: 1, examples: [[[6007]], [[3000, 3007]]] },
  );
});
