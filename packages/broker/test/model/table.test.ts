import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ReplyError } from '../../src/model/errors.js';
import { MAX_TABLE_DEPTH, plainTable, tableKey, toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { encodeProperties, readProperties } from '../../src/model/properties.js';
import { Reader } from '../../src/model/wire/reader.js';
import { decodeTable, encodeTable, skipTable } from '../../src/model/wire/table.js';
import { decodeText, encodeText } from '../../src/model/wire/text.js';

const seeded = { seed: 1, numRuns: 300 };
const bytes = (maxLength) => fc.uint8Array({ maxLength }).map((array) => Buffer.from(array));
const short = fc.oneof(fc.string({ unit: 'grapheme', maxLength: 8 }), fc.constantFrom('CC', 'BCC', '__proto__'));
const typed = (type, value) => fc.record({ type: fc.constant(type), value }, { noNullPrototype: true });
const signed = (type, bits) => typed(type, fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 }));
const unsigned = (type, bits) => typed(type, fc.integer({ min: 0, max: 2 ** bits - 1 }));
const uint64 = fc.bigInt(0n, 2n ** 64n - 1n);

const { table } = fc.letrec<any>((tie) => ({
  table: fc.array(fc.tuple(short, tie('field')), { maxLength: 5 }).map((entries) => new Map(entries)),
  field: fc.oneof(
    { maxDepth: 3 },
    typed('bool', fc.boolean()),
    signed('byte', 8),
    signed('short', 16),
    signed('signedint', 32),
    unsigned('unsignedbyte', 8),
    unsigned('unsignedshort', 16),
    unsigned('unsignedint', 32),
    typed('long', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    typed('timestamp', uint64),
    typed('float', fc.float()),
    typed('double', fc.double()),
    typed('decimal', fc.record({ scale: fc.nat(255), digits: fc.integer({ min: 0, max: 2 ** 32 - 1 }) })),
    typed('longstr', fc.string({ unit: 'binary' })),
    typed('binary', bytes(300)),
    typed('void', fc.constant(null)),
    typed('array', fc.array(tie('field'), { maxLength: 4 })),
    typed('table', tie('table')),
  ),
})) as any;

const texts = 'contentType contentEncoding correlationId replyTo expiration messageId type userId appId clusterId';
const properties = fc.record<any>(
  {
    ...Object.fromEntries(texts.split(' ').map((name) => [name, short])),
    headers: table,
    deliveryMode: fc.nat(2),
    priority: fc.nat(255),
    timestamp: uint64,
  },
  { requiredKeys: [] },
);

function damaged(encoded: fc.Arbitrary<Buffer>) {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
  return fc.tuple(encoded, edits, fc.nat(2)).map(([original, changes, cut]) => {
    const copy = Buffer.from(original);
    for (const [at, value] of changes) copy[at % copy.length] = value;
    return copy.subarray(0, copy.length - cut);
  });
}

/** Whether it is refused. Any error but the broker's own fails the test. */
function refuses(action) {
  try {
    action();
    return false;
  } catch (error) {
    expect(error).toBeInstanceOf(ReplyError);
    return true;
  }
}

test('a table keeps every type and value through its encoding', () => {
  fc.assert(
    fc.property(table, (value: any) => void expect(decodeTable(encodeTable(value))).toEqual(value)),
    seeded,
  );
});

test('bytes that are not UTF-8 go out as they came in', () => {
  fc.assert(
    fc.property(bytes(20), (value) => void expect(encodeText(decodeText(value, 0, value.length))).toEqual(value)),
    seeded,
  );
});

test('skipping a damaged table refuses exactly what reading it refuses', () => {
  fc.assert(
    fc.property(damaged(table.map(encodeTable)), (value) => {
      expect(refuses(() => skipTable(new Reader(value)))).toBe(refuses(() => decodeTable(value)));
    }),
    { ...seeded, numRuns: 1000 },
  );
});

test('a message knows from its bytes what its decoded properties say', () => {
  fc.assert(
    fc.property(properties, (value) => {
      const message = Message.of('x', 'k', value, Buffer.from('body'));
      expect(message.properties).toEqual(value);
      expect([message.persistent, message.priority]).toEqual([value.deliveryMode === 2, value.priority ?? 0]);
      if (value.headers?.has('CC') || value.headers?.has('BCC')) expect(message.needsChecks).toBe(true);
    }),
    seeded,
  );
});

test('a message takes exactly the properties that a consumer could read', () => {
  const readAll = (reader) => [readProperties(reader), reader.expectEnd()];
  fc.assert(
    fc.property(damaged(properties.map(encodeProperties)), (head) => {
      expect(refuses(() => Message.of('', '', head, Buffer.alloc(0)))).toBe(refuses(() => readAll(new Reader(head))));
    }),
    { ...seeded, numRuns: 1000 },
  );
});

test('tables may nest up to the limit and no further', () => {
  const nested = (depth) => (depth === 1 ? new Map() : new Map([['n', { type: 'table', value: nested(depth - 1) }]]));
  expect(decodeTable(encodeTable(nested(MAX_TABLE_DEPTH)))).toEqual(nested(MAX_TABLE_DEPTH));
  expect(() => decodeTable(encodeTable(nested(MAX_TABLE_DEPTH + 1)))).toThrow('nested more than 100 levels');
  expect(toTable(plainTable(nested(MAX_TABLE_DEPTH)))).toEqual(nested(MAX_TABLE_DEPTH));
  expect(() => toTable(plainTable(nested(MAX_TABLE_DEPTH + 1)))).toThrow('nested more than 100 levels');
});

test('a table from JSON refuses a key that AMQP cannot carry', () => {
  expect(() => toTable({ outer: { ['é'.repeat(128)]: 1 } })).toThrow('longer than 255 bytes');
});

test('tables have the same key whatever the order of their entries and the width of their integers', () => {
  const narrow = new Map<string, any>([['b', { type: 'longstr', value: 'x' }]]).set('a', { type: 'byte', value: 1 });
  expect(tableKey(narrow)).toBe(tableKey(toTable({ a: 1, b: 'x' })));
  expect(tableKey(narrow)).not.toBe(tableKey(toTable({ a: '1', b: 'x' })));
});
