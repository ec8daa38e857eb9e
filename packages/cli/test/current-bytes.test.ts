import { expect, test } from 'vitest';
import { currentBytes } from '../src/topology/current-bytes.js';

const moved = { done: 10, bytes: 50 };

test.each([
  ['no figures', undefined],
  ['an older count', { messages: 4, message_bytes: 20 }],
  ['the count without a size', { messages: 10 }],
  ['the count beside an older size', { messages: 10, message_bytes: 20 }],
])('a size is not believed from %s', (_, figures) => {
  expect(currentBytes(figures, 10, moved)).toBeUndefined();
});

test('a size is believed once it covers what was moved, or what is left of it', () => {
  expect(currentBytes({ messages: 10, message_bytes: 50 }, 10, moved)).toBe(50);
  expect(currentBytes({ messages: 12, message_bytes: 70 }, 12, moved)).toBe(70);
  expect(currentBytes({ messages: 8, message_bytes: 40 }, 8, moved)).toBe(40);
});
