import { expect, test } from 'vitest';
import { closing, onRabbitmq3, useSession } from './session.js';

const session = useSession();
const quorum = { 'x-queue-type': 'quorum' };

test.for([
  ['non-durable', { durable: false }],
  ['exclusive-owner', { exclusive: true }],
  ['auto-delete', { autoDelete: true }],
] as const)('a quorum queue cannot be %s', async ([property, options]) => {
  expect(await session.refusal((channel) => channel.assertQueue('bad', { ...options, arguments: quorum }))).toBe(
    `406 PRECONDITION_FAILED - invalid property '${property}' for queue 'bad' in vhost '/'`,
  );
});

test('a quorum queue takes no x-max-priority', async () => {
  expect(
    await session.refusal((channel) => channel.assertQueue('bad', { maxPriority: 5, arguments: quorum })),
  ).toContain("406 PRECONDITION_FAILED - invalid arg 'x-max-priority' for queue 'bad' in vhost '/'");
});

test('a quorum queue cannot be declared again as a classic one', async () => {
  const queue = await session.queue(quorum);
  const classic = { arguments: { 'x-queue-type': 'classic' } };
  expect(await session.refusal((channel) => channel.assertQueue(queue, classic))).toBe(
    `406 PRECONDITION_FAILED - inequivalent arg 'x-queue-type' for queue '${queue}' in vhost '/': received 'classic' but current is 'quorum'`,
  );
});

test('a quorum queue refuses a consumer under global prefetch', async () => {
  const queue = await session.queue(quorum);
  const wire = await session.wire();
  await wire.call(1, 'basic.qos', { prefetchCount: 1, global: true });
  wire.send(1, 'basic.consume', { queue });
  expect(await closing(wire)).toBe(
    `connection.close 540 NOT_IMPLEMENTED - queue '${queue}' in vhost '/' does not support global qos`,
  );
});

test('a quorum queue counts deliveries, and dead-letters past the limit', async () => {
  const exchange = await session.exchange('fanout');
  const grave = await session.boundQueue(exchange);
  const queue = await session.queue({ ...quorum, 'x-delivery-limit': 2, 'x-dead-letter-exchange': exchange });
  const counts = [];
  await session.channel.consume(queue, (message) => {
    counts.push(message!.properties.headers!['x-delivery-count']);
    session.channel.reject(message!, true);
  });
  await session.fill(queue, 'poison');
  expect((await session.next(grave)).properties.headers!['x-first-death-reason']).toBe('delivery_limit');
  expect(counts).toEqual([undefined, 1, 2]);
});

test.skipIf(onRabbitmq3)('a quorum queue gives up after 20 redeliveries by default', async () => {
  const exchange = await session.exchange('fanout');
  const grave = await session.boundQueue(exchange);
  const queue = await session.queue({ ...quorum, 'x-dead-letter-exchange': exchange });
  let deliveries = 0;
  await session.channel.consume(queue, (message) => {
    deliveries++;
    session.channel.reject(message!, true);
  });
  await session.fill(queue, 'poison');
  await session.next(grave);
  expect(deliveries).toBe(21);
});

test('at-least-once dead-lettering delivers what expires', async () => {
  const grave = await session.queue(quorum);
  const queue = await session.queue({
    ...quorum,
    'x-message-ttl': 1,
    'x-overflow': 'reject-publish',
    'x-dead-letter-strategy': 'at-least-once',
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': grave,
  });
  await session.fill(queue, 'safe');
  expect((await session.next(grave)).content.toString()).toBe('safe');
});
