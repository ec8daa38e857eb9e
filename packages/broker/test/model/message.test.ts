import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toField } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { headerValue, propertiesWith } from './arbitraries.js';

const name = fc.constantFrom('a', 'ab', 'x-delay', 'ключ', '');
const properties = propertiesWith(name);
const message = (given) => Message.of('x', 'key', given, Buffer.from('body'));

test('reading and changing the bytes of properties gives what decoding them would', () => {
  const large = fc.constant('long'.repeat(5000));
  fc.assert(
    fc.property(properties, name, fc.oneof(headerValue, large), (given, header, plain) => {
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
