import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainTable, toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { DeathRecorder, deathsOf } from '../../src/model/queue/death.js';
import { propertiesWith } from './arbitraries.js';

/** Mostly the first, so that runs of deaths are alike in all but one thing. */
const mostly = <T>(usual: T, ...others: T[]) => fc.constantFrom(...new Array<T>(6).fill(usual), ...others);

const names = fc.constantFrom('a', 'x-death', 'x-deatH', 'x-first-death-queue', 'x-last-death-reason', 'ключ');
const death = fc.record({
  queue: mostly('q', 'other'),
  reason: mostly<'expired' | 'rejected'>('expired', 'rejected'),
  time: mostly(1000, 1999, 2000),
  exchange: mostly('dlx', ''),
  routingKey: mostly<string | undefined>(undefined, 'dead'),
});
const life = fc.record({
  exchange: mostly('x', 'y'),
  routingKey: mostly('key', 'ключ'),
  expiration: mostly<string | undefined>(undefined, '5', '6'),
  copies: mostly<string[]>([], ['cc']),
  properties: propertiesWith(names),
  deaths: fc.array(death, { minLength: 1, maxLength: 3 }),
});

function expectedHeaders(message: Message, { queue, reason, time }) {
  const { exchange, routingKey, deadLettered, extraKeys, properties } = message;
  const headers: Record<string, any> = plainTable(message.headers);
  const past = deadLettered ? headers['x-death'] : [];
  const same = past.find((record) => record.queue === queue && record.reason === reason);
  const fresh = { count: 0, reason, queue, time: Math.floor(time / 1000), exchange };
  const record = same ?? { ...fresh, 'routing-keys': [routingKey, ...extraKeys] };
  if (properties.expiration) record['original-expiration'] = properties.expiration;
  record.count++;
  headers['x-death'] = [record, ...past.filter((other) => other !== same)];
  for (const [fact, value] of Object.entries({ exchange, queue, reason })) {
    if (!deadLettered) headers[`x-first-death-${fact}`] = value;
    headers[`x-last-death-${fact}`] = value;
  }
  return headers;
}

test('each message gets the headers of its own deaths, whichever died before it', () => {
  fc.assert(
    fc.property(fc.array(life, { minLength: 8, maxLength: 16 }), (lives) => {
      const recorders = { q: new DeathRecorder('q'), other: new DeathRecorder('other') };
      for (const { exchange, routingKey, expiration, copies, properties, deaths } of lives) {
        const headers = new Map([...(properties.headers ?? []), ...toTable(copies.length > 0 ? { CC: copies } : {})]);
        let message = Message.of(exchange, routingKey, { ...properties, headers, expiration }, Buffer.alloc(0));
        message.extraKeys = copies;
        for (const death of deaths) {
          const expected = expectedHeaders(message, death);
          message = recorders[death.queue].record(message, deathsOf(message), death);
          expect(plainTable(message.headers)).toEqual(expected);
        }
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});
