import { expect, test } from 'vitest';
import { onRabbitmq3, useSession } from './session.js';

const session = useSession();

const deadLetterTo = (queue: string) => ({ 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': queue });

async function withGrave(args = {}) {
  const grave = await session.queue();
  return { grave, queue: await session.queue({ ...deadLetterTo(grave), ...args }) };
}

test.for(['classic', 'quorum'])('a message rejected on a %s queue is dead-lettered with its history', async (type) => {
  const { queue, grave } = await withGrave({ 'x-queue-type': type });
  await session.publish('', queue, 'body', { headers: { mine: 'kept' }, messageId: 'id' });
  session.channel.reject(await session.next(queue), false);
  const { fields, properties } = await session.next(grave);
  expect(fields).toMatchObject({ exchange: '', routingKey: grave, redelivered: false });
  expect(properties.messageId).toBe('id');
  const time = { '!': 'timestamp', value: expect.closeTo(Date.now() / 1000, -3) };
  const summary = (which: string) => ({
    [`x-${which}-death-exchange`]: '',
    [`x-${which}-death-queue`]: queue,
    [`x-${which}-death-reason`]: 'rejected',
  });
  expect(properties.headers).toEqual({
    mine: 'kept',
    'x-death': [{ count: 1, reason: 'rejected', queue, time, exchange: '', 'routing-keys': [queue] }],
    ...summary('first'),
    ...(!onRabbitmq3 && summary('last')),
  });
});

test('a dead letter keeps its routing key unless the queue names another', async () => {
  const exchange = await session.exchange('direct');
  const queue = await session.queue({ 'x-dead-letter-exchange': exchange, 'x-max-length': 0 });
  const grave = await session.boundQueue(exchange, queue);
  await session.fill(queue, 'a');
  expect((await session.next(grave)).fields).toMatchObject({ exchange, routingKey: queue });
});

test.for([
  ['classic', 'drop-head', 'old'],
  ['quorum', 'drop-head', 'old'],
  ['classic', 'reject-publish-dlx', 'new'],
])('a full %s queue with %s dead-letters the %s message', async ([type, overflow, expected]) => {
  const { queue, grave } = await withGrave({ 'x-queue-type': type, 'x-max-length': 1, 'x-overflow': overflow });
  await session.fill(queue, 'old');
  expect(await session.publish('', queue, 'new')).toBe(overflow === 'drop-head');
  const { content, properties } = await session.next(grave);
  expect([content.toString(), properties.headers!['x-first-death-reason']]).toEqual([expected, 'maxlen']);
});

test.for(['classic', 'quorum'])("a %s queue's TTL expires messages, and not early", async (type) => {
  const { queue, grave } = await withGrave({ 'x-queue-type': type, 'x-message-ttl': 100 });
  const sent = Date.now();
  await session.publish('', queue, 'a', { expiration: 600_000 });
  expect((await session.next(grave)).properties.headers!['x-first-death-reason']).toBe('expired');
  expect(Date.now() - sent).toBeGreaterThanOrEqual(99);
});

test("a message's own expiration moves into its history", async () => {
  const { queue, grave } = await withGrave();
  await session.publish('', queue, 'a', { expiration: 10 });
  const { properties } = await session.next(grave);
  expect(properties.expiration).toBeUndefined();
  expect(properties.headers!['x-death']).toMatchObject([{ reason: 'expired', 'original-expiration': '10' }]);
});

test('a message expires only at the head of its queue', async () => {
  const { queue, grave } = await withGrave();
  const clock = await withGrave();
  await session.fill(queue, 'blocker');
  await session.publish('', queue, 'short', { expiration: 1 });
  await session.publish('', clock.queue, 'tick', { expiration: 50 });
  await session.next(clock.grave);
  expect(await session.depth(queue)).toBe(2);
  expect(await session.texts(queue)).toEqual(['blocker']);
  expect((await session.next(grave)).content.toString()).toBe('short');
});

test('a TTL of 0 delivers to a waiting consumer, and otherwise expires', async () => {
  const { queue, grave } = await withGrave({ 'x-message-ttl': 0 });
  await session.fill(queue, 'unheard');
  expect((await session.next(grave)).content.toString()).toBe('unheard');
  const received = await session.consume(queue);
  await session.fill(queue, 'heard');
  await expect.poll(() => received.length).toBe(1);
});

test('a retry loop counts its rounds, newest reason first', async () => {
  const back = await session.exchange('fanout');
  const wait = await session.queue({ 'x-dead-letter-exchange': back, 'x-message-ttl': 1 });
  const work = await session.queue(deadLetterTo(wait));
  await session.channel.bindQueue(work, back, '');
  await session.fill(work, 'a');
  for (let round = 0; round < 2; round++) session.channel.reject(await session.next(work), false);
  expect((await session.next(work)).properties.headers!['x-death']).toMatchObject([
    { queue: wait, reason: 'expired', count: 2 },
    { queue: work, reason: 'rejected', count: 2 },
  ]);
});

test('a cycle with no rejection in it drops the message', async () => {
  const exchange = await session.exchange('fanout');
  const queue = await session.queue({ 'x-dead-letter-exchange': exchange, 'x-max-length': 1 });
  await session.channel.bindQueue(queue, exchange, '');
  const witness = await session.boundQueue(exchange);
  await session.fill(queue, 'old', 'new');
  expect((await session.next(witness)).content.toString()).toBe('old');
  expect([await session.texts(queue), await session.texts(witness)]).toEqual([['new'], []]);
});

test('a missing dead-letter exchange drops the message quietly', async () => {
  const queue = await session.queue({ 'x-dead-letter-exchange': 'missing' });
  await session.fill(queue, 'a');
  session.channel.reject(await session.next(queue), false);
  expect(await session.texts(queue)).toEqual([]);
});

test('purging and deleting dead-letter nothing', async () => {
  const { queue, grave } = await withGrave();
  await session.fill(queue, 'purged');
  await session.channel.purgeQueue(queue);
  await session.fill(queue, 'deleted');
  await session.channel.deleteQueue(queue);
  expect(await session.texts(grave)).toEqual([]);
});
