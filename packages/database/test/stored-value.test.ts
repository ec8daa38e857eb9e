import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromStored, toStored } from '../src/stored-value.js';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(
      fc.constantFrom(null, undefined),
      fc.boolean(),
      fc.double(),
      fc.bigInt(),
      fc.date(),
      fc.string({ unit: 'binary' }),
    ),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.array(tie('value')),
    fc.array(tie('value')).map((items) => new Set(items)),
    fc.array(fc.tuple(tie('value'), tie('value'))).map((entries) => new Map(entries)),
    fc.dictionary(fc.oneof(fc.string(), fc.constantFrom('$date', '$entries', '__proto__')), tie('value')),
  ),
}));

test('every value comes back as it was, from text that PostgreSQL can hold', () => {
  const holds = (given) => {
    const text = toStored(given, 'it');
    expect(fromStored(text)).toEqual(given);
    expect(text).not.toMatch(/[\0\p{Cs}]/u);
  };
  fc.assert(fc.property(value, holds), { seed: 1, numRuns: 300 });
});

test('what would not come back is refused by its name', () => {
  const circle: any = {};
  circle.next = circle;
  expect(() => toStored({ list: [{ price: { toJSON() {} } }] }, 'state')).toThrow('state.list[0].price');
  expect(() => toStored({ call() {} }, 'state')).toThrow('state.call holds a Function');
  expect(() => toStored(circle, 'state')).toThrow('holds itself');
});
