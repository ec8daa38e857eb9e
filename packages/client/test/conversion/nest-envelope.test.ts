import fc from 'fast-check';
import { expect, test } from 'vitest';
import { envelopeOf, routingKeyOf } from '../../src/conversion/nest-envelope.js';
import { Message } from '../../src/message.js';

const read = (text) => envelopeOf(new Message(Buffer.from(text)));
const pattern = fc.oneof(
  fc.string(),
  fc.integer(),
  fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 3 }),
);
const packet = fc.record({ pattern, data: fc.jsonValue(), id: fc.string() }, { requiredKeys: ['pattern', 'data'] });

test('any envelope gives its pattern and its data, however it is indented', () => {
  const property = fc.property(packet, fc.nat(3), (sent, indent) => {
    const { routingKey, data } = read(JSON.stringify(sent, undefined, indent));
    expect([routingKey, JSON.stringify(JSON.parse(data))]).toEqual([
      routingKeyOf(sent.pattern),
      JSON.stringify(sent.data),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('one that is cut short is none', () => {
  const property = fc.property(packet, fc.nat(), (sent, cut) => {
    const text = JSON.stringify(sent);
    expect(read(text.slice(0, cut % text.length))).toBeUndefined();
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("the order of a pattern's keys does not count", () => {
  expect(routingKeyOf({ b: { d: 1, c: 2 }, a: [2, 1] })).toBe(routingKeyOf({ a: [2, 1], b: { c: 2, d: 1 } }));
});
