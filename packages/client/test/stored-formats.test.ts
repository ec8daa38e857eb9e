import fc from 'fast-check';
import { expect, test } from 'vitest';
import { seal } from '../src/delay/envelope.js';
import { delayLadder, levelsOf, MAX_DELAY } from '../src/delay/ladder-topology.js';
import { Message } from '../src/message.js';
import { asSent } from '../src/parking/arrival.js';

// Messages wait in users' brokers in these forms. A later version must still read them, and declare the same ladder.

test('reads a message that has been through the ladder', () => {
  const headers = {
    mine: 1,
    'springhare-delay': {
      ladder: 'springhare.delay',
      exchange: 'orders',
      delay: 5,
      expiration: 9,
      attempts: 2,
      queue: 'q',
    },
    'springhare-delay-target': 'queue:q',
    'springhare-delay-2': true,
    'springhare-delay-0': true,
    'x-death': [{ queue: 'springhare.delay.00' }, { queue: 'springhare.delay.02' }],
    'x-first-death-queue': 'springhare.delay.02',
  };
  const { properties } = asSent(
    new Message(Buffer.alloc(0), { headers, receivedExchange: 'springhare.delay.due', consumerQueue: 'q' }),
  );
  expect(properties.headers).toEqual({ mine: 1 });
  expect(properties).toMatchObject({ receivedExchange: 'orders', receivedDelay: 5, expiration: 9, retryCount: 2 });
});

test('declares the same ladder as ever', () => {
  const parts = delayLadder('p', 3).map((part: any) => [
    part.type ?? part.destinationType ?? 'is queue',
    part.name ?? `${part.exchange} > ${part.destination}`,
    part.arguments,
  ]);
  const level = (ttl, below) => ({
    'x-queue-type': 'quorum',
    'x-message-ttl': ttl,
    'x-dead-letter-exchange': below,
    'x-dead-letter-strategy': 'at-least-once',
    'x-overflow': 'reject-publish',
  });
  expect(parts).toEqual([
    ['fanout', 'p.undeliverable', {}],
    ['is queue', 'p.undeliverable', { 'x-queue-type': 'quorum' }],
    ['queue', 'p.undeliverable > p.undeliverable', {}],
    ['headers', 'p.exit', { 'alternate-exchange': 'p.undeliverable' }],
    ['fanout', 'p.due', {}],
    ['is queue', 'p.sink', { 'x-queue-type': 'quorum', 'x-max-length': 0 }],
    ['queue', 'p.due > p.sink', {}],
    ['exchange', 'p.due > p.exit', {}],
    ['headers', 'p.00', { 'alternate-exchange': 'p.due' }],
    ['is queue', 'p.00', level(1, 'p.due')],
    ['queue', 'p.00 > p.00', { 'x-match': 'all', 'springhare-delay-0': true }],
    ['headers', 'p.01', { 'alternate-exchange': 'p.00' }],
    ['is queue', 'p.01', level(2, 'p.00')],
    ['queue', 'p.01 > p.01', { 'x-match': 'all', 'springhare-delay-1': true }],
  ]);
});

test('splits any delay into levels that add up to it, and gives back any headers', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: MAX_DELAY }),
      fc.dictionary(fc.stringMatching(/^[a-z-]{1,9}$/), fc.integer()),
      (delay, headers) => {
        const levels = levelsOf(delay);
        expect(levels.reduce((sum, level) => sum + 2 ** level, 0)).toBe(delay);
        const sealed = seal(new Message(Buffer.alloc(0), { headers }), levels, 'exchange:x', {
          ladder: 'p',
          exchange: 'x',
          delay,
        });
        expect(asSent(sealed).properties.headers).toEqual({ ...headers });
      },
    ),
    { seed: 5 },
  );
});
