import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseFields, printFields } from '../src/text/fields.js';
import { bytes, duration, rate } from '../src/text/format.js';
import { formatJson } from '../src/text/json.js';
import { path, queryString } from '../src/text/url.js';

const formatted = (json) =>
  formatJson(json)
    .map((token) => token.text)
    .join('');

describe('formatting JSON', () => {
  test('lays out any value as JSON.stringify does, however it was spaced', () => {
    fc.assert(
      fc.property(
        fc.jsonValue({ maxDepth: 5, stringUnit: 'binary' }),
        fc.constantFrom('', '\t', '\r\n'),
        (value, space) => {
          expect(formatted(JSON.stringify(value, null, space))).toBe(JSON.stringify(value, null, 2));
        },
      ),
      { seed: 1 },
    );
  });

  test('keeps the digits of numbers, and the order and repeats of keys', () => {
    expect(formatted('{"2":12345678901234567891,"1":1.50,"1":{ }}')).toBe(
      '{\n  "2": 12345678901234567891,\n  "1": 1.50,\n  "1": {}\n}',
    );
  });

  test('takes linear space for deep nesting', () => {
    expect(formatted(`${'['.repeat(20_000)}${']'.repeat(20_000)}`).length).toBeLessThan(2_000_000);
  });
});

describe('name = value lines', () => {
  test('give JSON where the value is JSON, and otherwise text', () => {
    const text = '\uFEFFttl = 60000\r\n\r\n  url: http://a/?b=c \rzip=007\nquoted = "5"\non = true\nempty =';
    expect(parseFields(text, 'Headers')).toEqual({
      ttl: 60_000,
      url: 'http://a/?b=c',
      zip: '007',
      quoted: '5',
      on: true,
      empty: '',
    });
  });

  test('read back whatever was printed', () => {
    const value = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string(),
      fc.integer(),
      fc.integer().map(String),
      fc.array(fc.boolean()),
    );
    fc.assert(
      fc.property(fc.dictionary(fc.oneof(fc.string(), fc.stringMatching(/^[a-z-]+$/)), value), (fields) => {
        expect(parseFields(printFields(fields), 'Headers')).toEqual(fields);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('keep the digits of numbers', () => {
    const text = 'id = 9007199254740993\nprices = [19.90,2.0]';
    expect(printFields(parseFields(text, 'Headers'))).toBe(text);
  });

  test.each([
    ['a = 1\nb', 'Headers, line 2: write it as name = value.'],
    ['a = 1\na = 2', 'a is given twice'],
    ['{"a": 1,}', 'not valid JSON'],
  ])('refuse %j with the cause', (text, message) => {
    expect(() => parseFields(text, 'Headers')).toThrow(message);
  });
});

test('names cannot break out of a path segment or a query', () => {
  expect(path`/queues/${'/'}/${'a?b#c%'}`).toBe('/queues/%2F/a%3Fb%23c%25');
  expect(queryString({ name: 'a&b=c', page: undefined, key: '' })).toBe('?name=a%26b%3Dc');
});

test('figures are rounded for people', () => {
  expect([duration(1_798_400), duration(90_000_000), duration(60_000), duration(-5)]).toEqual([
    '29 min 58 s',
    '1 d 1 h',
    '1 min',
    '0 s',
  ]);
  expect([bytes(0), bytes(1536), rate(0.25), rate(12_345.6)]).toEqual(['0 B', '1.5 KiB', '0.3/s', '12,346/s']);
});
