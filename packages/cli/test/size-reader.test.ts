import { expect, test } from 'vitest';
import { SizeReader } from '../src/topology/size-reader.js';

const moved = { done: 10, bytes: 50 };

test.each([
  ['no figures', undefined],
  ['an older count', { messages: 4, message_bytes: 20 }],
  ['the count without a size', { messages: 10 }],
  ['the count beside an older size', { messages: 10, message_bytes: 20 }],
])('a size is not believed from %s', (_, figures) => {
  const reader = new SizeReader(moved);
  for (const now of [0, 60_000]) expect(reader.read(figures, 10, now)).toBeUndefined();
});

test('a size is believed at once if it covers just what was moved', () => {
  expect(new SizeReader(moved).read({ messages: 10, message_bytes: 50 }, 10, 0)).toBe(50);
});

test.each([8, 12])('the size of %i messages is believed once none has been added for a while', (messages) => {
  const reader = new SizeReader(moved);
  const readAt = (now: number, count: number) => reader.read({ messages, message_bytes: 70 }, count, now);
  expect(readAt(0, messages - 1)).toBeUndefined();
  expect(readAt(5000, messages)).toBeUndefined();
  expect(readAt(19_000, messages - 3)).toBeUndefined();
  expect(readAt(20_000, messages - 4)).toBe(70);
});
