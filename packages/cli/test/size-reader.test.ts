import { expect, test } from 'vitest';
import { SizeReader } from '../src/topology/size-reader.js';

const moved = { done: 10, bytes: 50 };

test.each([
  ['no figures', undefined],
  ['an older count', { messages: 4, message_bytes: 20 }],
  ['the count without a size', { messages: 10 }],
  ['the count beside an older size', { messages: 10, message_bytes: 20 }],
])('a size is not believed from %s', (_, figures) => {
  expect(new SizeReader(moved).read(figures, 10, 0)).toBeUndefined();
});

test('a size is believed at once if it covers just what was moved', () => {
  expect(new SizeReader(moved).read({ messages: 10, message_bytes: 50 }, 10, 0)).toBe(50);
});

test.each([8, 12])('the size of %i messages is believed once their count has outlasted a renewal', (messages) => {
  const reader = new SizeReader(moved);
  const readAt = (now: number, count = messages) => reader.read({ messages: count, message_bytes: 70 }, count, now);
  expect([readAt(0, messages + 1), readAt(5000), readAt(10_000), readAt(11_000)]).toEqual([
    undefined,
    undefined,
    undefined,
    70,
  ]);
});
