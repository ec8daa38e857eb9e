import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DelayTopology } from '../src/delay/delay-topology.js';
import { seal } from '../src/delay/envelope.js';
import { hopsOf, MAX_DELAY, waitOf } from '../src/delay/steps.js';
import { Message } from '../src/message.js';
import { asSent } from '../src/parking/arrival.js';

// Messages wait in users' brokers in these forms. A later version must still read them, and declare the same queues.

test('reads a message that has been through the ladder of format 1', () => {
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

test('reads a message of format 2 that the broker has passed on', () => {
  const envelope = { ladder: 'p', exchange: 'orders', routingKey: 'key', due: 1, delay: 1300, priority: 7 };
  const headers = {
    mine: 1,
    'springhare-delay': envelope,
    'springhare-delay-target': 'exchange:orders',
    'springhare-delay-lane': 'exchange.orders',
    'springhare-delay-copy': true,
    'springhare-delay-step-0': '1',
    'x-death': [{ queue: 'p.due.exchange.orders' }, { queue: 'p.wait.1024' }],
  };
  const { properties } = asSent(
    new Message(Buffer.alloc(0), { headers, receivedExchange: 'p.pass', consumerQueue: 'q' }),
  );
  expect(properties.headers).toEqual({ mine: 1 });
  expect(properties).toMatchObject({
    receivedExchange: 'orders',
    receivedRoutingKey: 'key',
    receivedDelay: 1300,
    priority: 7,
  });
});

test('declares the same queues and exchanges as ever', () => {
  const topology = new DelayTopology('p');
  const all = [...topology.whole(['queue:q'], 1024), topology.fixedQueue(0, 5120), ...topology.fixedRoute(0, 5120)];
  const parts = [...all, topology.ticket(3, 'queue.q')].map((part: any) => [
    part.type ?? part.destinationType ?? 'is queue',
    part.name ?? `${part.exchange} > ${part.destination}`,
    part.arguments,
  ]);
  const quorum = { 'x-queue-type': 'quorum' };
  const waits = (ttl, next) => ({
    ...{ ...quorum, 'x-message-ttl': ttl, 'x-dead-letter-exchange': next, 'x-delivery-limit': 1_000_000 },
    ...{ 'x-dead-letter-strategy': 'at-least-once', 'x-overflow': 'reject-publish' },
  });
  const when = (name, value) => ({ 'x-match': 'all', [`springhare-delay-${name}`]: value });
  expect(parts).toEqual([
    ['fanout', 'p.parked', {}],
    ['is queue', 'p.parked', { 'x-queue-type': 'classic', 'x-overflow': 'reject-publish' }],
    ['queue', 'p.parked > p.parked', {}],
    ['headers', 'p.out', { 'alternate-exchange': 'p.parked' }],
    ['headers', 'p.pass', {}],
    ['exchange', 'p.pass > p.out', {}],
    [
      'is queue',
      'p.copies',
      { 'x-queue-type': 'classic', 'x-message-ttl': 604_800_000, 'x-dead-letter-exchange': 'p.nowhere' },
    ],
    ['queue', 'p.pass > p.copies', when('copy', true)],
    ['fanout', 'p.due.shared', {}],
    ['is queue', 'p.due.shared', waits(5000, 'p.pass')],
    ['queue', 'p.due.shared > p.due.shared', {}],
    ['headers', 'p.ready', { 'alternate-exchange': 'p.due.shared' }],
    ['is queue', 'p.canary', quorum],
    ['fanout', 'p.in-use', {}],
    ['exchange', 'p.in-use > p.pass', {}],
    ['headers', 'p.step.0', { 'alternate-exchange': 'p.ready' }],
    ...Array.from({ length: 15 }, (_, index) => index + 1).flatMap((digit) => [
      ['is queue', `p.wait.${1024 * digit}`, waits(1024 * digit, 'p.ready')],
      ['queue', `p.step.0 > p.wait.${1024 * digit}`, when('step-0', String(digit))],
    ]),
    ['is queue', 'p.due.queue.q', waits(5000, 'p.pass')],
    ['queue', 'p.ready > p.due.queue.q', when('lane', 'queue.q')],
    ['queue', 'p.out > q', when('target', 'queue:q')],
    ['is queue', 'p.fixed.0', waits(5120, 'p.ready')],
    ['headers', 'p.step.fixed', { 'alternate-exchange': 'p.ready' }],
    ['queue', 'p.step.fixed > p.fixed.0', when('fixed', '0:5120')],
    ['direct', 'p.ticket.3', { 'alternate-exchange': 'p.due.queue.q' }],
  ]);
});

test('has the same waiting queues as ever', () => {
  const waits = new DelayTopology('p').whole([]).flatMap(({ name }: any) => /^p\.wait\.(\d+)$/.exec(name)?.[1] ?? []);
  expect([waits.length, waits[14], waits[15], waits.at(-1)].map(Number)).toEqual([51, 15_360, 16_384, 3 * 2 ** 36]);
  expect(MAX_DELAY).toBe(2 ** 38 - 1);
});

test('splits any delay into hops that fall just short of it, and gives back any headers', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: MAX_DELAY }),
      fc.dictionary(fc.stringMatching(/^[a-z-]{1,9}$/), fc.integer()),
      (delay, headers) => {
        const hops = hopsOf(delay);
        expect(hops.reduce((sum, hop) => sum + waitOf(hop), 0)).toBe(delay - (delay % 1024));
        expect(new Set(hops.map(({ step }) => step)).size).toBe(hops.length);
        const route = { 'springhare-delay-lane': 'shared' };
        const sealed = seal(new Message(Buffer.alloc(0), { headers }), route, { ladder: 'p', exchange: 'x', delay });
        expect(asSent(sealed).properties.headers).toEqual({ ...headers });
      },
    ),
    { seed: 5 },
  );
});
