import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toField, toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';

const name = fc.constantFrom('a', 'ab', 'x-delay', 'ключ', '');
const value = fc.jsonValue({ maxDepth: 2 }).map((json) => JSON.parse(JSON.stringify(json)));
const properties = fc.record(
  {
    contentType: fc.string(),
    contentEncoding: fc.string(),
    headers: fc.dictionary(name, value).map((headers) => toTable(headers)),
    deliveryMode: fc.constantFrom(1, 2),
    priority: fc.nat(255),
    correlationId: fc.string(),
    expiration: fc.nat().map(String),
    timestamp: fc.nat().map(BigInt),
    appId: fc.string({ maxLength: 200, size: 'max' }),
  },
  { requiredKeys: [] },
);
const message = (given) => Message.of('x', 'key', given, Buffer.from('body'));

test('reading and changing the bytes of properties gives what decoding them would', () => {
  const large = fc.constant('long'.repeat(5000));
  fc.assert(
    fc.property(properties, name, fc.oneof(value, large), (given, header, plain) => {
      expect(message(given).header(header)).toEqual(given.headers?.get(header));
      expect(message(given).ttl).toBe(Number(given.expiration ?? Infinity));

      const changed = message({ ...given, headers: new Map(given.headers).set(header, toField(plain)) });
      expect(message(given).withHeader(header, toField(plain)).propertyBytes.equals(changed.propertyBytes)).toBe(true);

      const bare = message(given).rewritten(() => {}, false);
      expect(bare.propertyBytes).toEqual(
        message({ ...given, headers: new Map(), expiration: undefined }).propertyBytes,
      );
      expect([bare.ttl, bare.persistent, bare.priority]).toEqual([
        Infinity,
        given.deliveryMode === 2,
        given.priority ?? 0,
      ]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
