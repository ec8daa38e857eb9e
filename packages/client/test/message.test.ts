import { expect, test } from 'vitest';
import { MessageProperties } from '../src/message.js';

test('a clone has every field, and headers of its own', () => {
  const filled = Object.keys(new MessageProperties()).map((field) => [field, { field }]);
  const original = new MessageProperties(Object.fromEntries(filled));
  expect(original.clone()).toStrictEqual(original);
  expect(original.clone().headers).not.toBe(original.headers);
});
