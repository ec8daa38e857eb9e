import fc from 'fast-check';
import { expect, test } from 'vitest';
import { headerFromJson, headerToJson, JsonNumber, parseExactJson, stringifyExactJson } from '../src/index.js';

const RUNS = { seed: 1, numRuns: 300 };

function outcome(parse: () => unknown) {
  try {
    return parse();
  } catch (error) {
    expect(error).toBeInstanceOf(SyntaxError);
    return 'refused';
  }
}

test('reads and writes what JSON does', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.constantFrom(0, 2), (value, indent) => {
      const text = JSON.stringify(value, null, indent);
      expect(stringifyExactJson(parseExactJson(text), indent)).toBe(text);
    }),
    RUNS,
  );
});

test('refuses exactly what JSON.parse refuses', () => {
  const piece = fc.constantFrom(...'{}[],:" \n\\-.e01', '"a"', '"b":', 'true', 'nul', '\\u00e9');
  const spliced = fc
    .tuple(fc.json({ maxDepth: 2 }), fc.nat(), fc.nat(2), piece)
    .map(([text, at, cut, put]) => text.slice(0, at % text.length) + put + text.slice((at % text.length) + cut));
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: piece, maxLength: 7 }), spliced), (text) => {
      expect(outcome(() => typeof [parseExactJson(text)])).toBe(outcome(() => typeof [JSON.parse(text)]));
    }),
    { ...RUNS, numRuns: 2000 },
  );
});

test('keeps every number as it was written', () => {
  const literal = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,24})?([eE][+-]?\d{1,3})?$/);
  fc.assert(
    fc.property(literal, (number) => {
      const text = `{"a":[${number},"${number}"]}`;
      expect(stringifyExactJson(parseExactJson(text))).toBe(text);
    }),
    RUNS,
  );
});

test('every long and every double comes back from JSON with its value and type', () => {
  const back = (value: unknown) => headerFromJson(parseExactJson(stringifyExactJson(headerToJson(value))));
  fc.assert(
    fc.property(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      (long, value) => {
        expect(BigInt(back(long) as bigint)).toBe(long);
        const double = { '!': 'double', value };
        expect(back(double)).toEqual(Number.isInteger(value) ? double : value);
      },
    ),
    RUNS,
  );
});

test.each(['9223372036854775809', '12345678901234567.89', '1e999', '1e-999'])('no AMQP number holds %s', (text) => {
  expect(() => new JsonNumber(text).toAmqp()).toThrow(RangeError);
});

test.each([
  ['19.90', 19.9],
  ['0.10000000000000001', 0.1],
  ['100000000000000000000', 1e20],
])('a double holds %s', (text, value) => {
  expect(new JsonNumber(text).toAmqp()).toBe(value);
});

test.each([
  [1990, 2, '19.90'],
  [1, 8, '0.00000001'],
  [7, 0, '7'],
  [2 ** 32 - 1990, 2, '-19.90'],
])('writes the decimal %d with %d places as %s', (digits, places, text) => {
  expect(stringifyExactJson(headerToJson({ '!': 'decimal', value: { digits, places } }))).toBe(text);
});

test('takes __proto__ for a key, and the first of two values', () => {
  expect(stringifyExactJson(parseExactJson('{"__proto__":{"a":1},"b":[1],"b":[2]}'))).toBe(
    '{"__proto__":{"a":1},"b":[1]}',
  );
});

test('refuses deep nesting', () => {
  expect(() => parseExactJson('['.repeat(100_000))).toThrow('line 1: it nests more than 500 levels deep');
});
