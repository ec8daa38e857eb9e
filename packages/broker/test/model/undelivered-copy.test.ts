import fc from 'fast-check';
import { expect, test } from 'vitest';
import { undeliveredCopy } from '../../src/model/delay/undelivered-copy.js';
import { plainTable, toField } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { propertiesWith } from './arbitraries.js';

const names = fc.constantFrom('a', 'x-delaY', 'x-original-queue', 'x-exception-message', 'springhare-copy');
const text = fc.constantFrom('one', 'два');

test('a parked copy is persistent, cannot expire, says why it is parked, and keeps all else', () => {
  fc.assert(
    fc.property(propertiesWith(names), text, text, text, (given, exchange, routingKey, reason) => {
      const sent = new Map(given.headers).set('x-delay', toField(7));
      const message = Message.of('x', routingKey, { ...given, headers: sent }, Buffer.from('body'));
      const copy = undeliveredCopy(message, exchange, reason, 'parked', 1234.5);

      const { 'x-delay': delay, 'x-original-queue': _, ...kept } = plainTable(sent);
      const { expiration, ...unchanged } = given;
      const { headers, ...properties } = Message.of('', '', copy.propertyBytes, copy.body).properties;
      expect(properties).toEqual({ ...unchanged, headers: undefined, deliveryMode: 2 });
      expect(plainTable(headers!)).toEqual({
        ...kept,
        'springhare-copy': {
          ...(sent.get('springhare-copy')?.type === 'table' && (kept['springhare-copy'] as object)),
          delay,
          ...(expiration && { expiration: Number(expiration) }),
          ...(given.deliveryMode !== 2 && { transient: true }),
        },
        'x-exception-message': reason,
        'x-original-exchange': exchange,
        'x-original-routingKey': routingKey,
        'springhare-undelivered': true,
        'springhare-parked-at': 1234,
      });
      expect([copy.exchange, copy.routingKey, copy.persistent, copy.ttl]).toEqual(['', 'parked', true, Infinity]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
