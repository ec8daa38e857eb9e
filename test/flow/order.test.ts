import { setImmediate as nextTurn } from 'node:timers/promises';
import { BatchingRabbitTemplate, ImmediateRequeueAmqpError, ListenerContainer, RetryAfterError } from 'springhare';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { byKey, failIf, HOUR, MINUTE, numbersOf, outOfOrder, range, SECOND, setUp, sorted } from './setup.js';

const ORDERED = { concurrency: 10, orderBy: byKey };

test.for([ORDERED, { orderBy: byKey }, { ...ORDERED, batch: { size: 7 } }, { ...ORDERED, ackMode: 'none' }])(
  'handles each key one at a time and in order, through retries, with %o',
  async (options) => {
    const { send, listen, advance, done, calls, parked } = await setUp();
    await send(300, (n) => (n * n) % 13);
    const running = new Set();
    await listen(options, async ({ n, key, retryCount }) => {
      expect(running.has(key)).toBe(false);
      running.add(key);
      for (const _ of range(n % 3)) await nextTurn();
      running.delete(key);
      failIf(n === 50 || (n % 17 === 0 && retryCount < 2));
    });
    await advance(2 * MINUTE);
    expect([sorted(done), parked(), outOfOrder(done)]).toEqual([range(300).filter((n) => n !== 50), [50], []]);
    if (!('batch' in options)) expect(outOfOrder(calls)).toEqual([]);
  },
);

test.for([1, 10])('lets other keys go ahead of a hot one that waits, at a concurrency of %i', async (concurrency) => {
  const { send, listen, advance, done, now } = await setUp();
  await send(3010, (n) => (n < 3000 ? 'hot' : n));
  await listen({ concurrency, orderBy: byKey }, ({ key }) => failIf(key === 'hot' && now() === 0));
  await advance(0);
  expect(sorted(done)).toEqual(range(10).map((n) => 3000 + n));
  await advance(SECOND);
  expect([done.length, outOfOrder(done)]).toEqual([3010, []]);
});

test('keeps to a prefetch that is set', async () => {
  const { send, listen, advance, ready } = await setUp();
  await send(100);
  await listen({ ...ORDERED, prefetch: 20 }, () => failIf(true));
  await advance(0);
  expect(await ready()).toBe(80);
});

test('fills batches from one key', async () => {
  const { send, listen, kit, done } = await setUp();
  await send(100);
  await listen({ ...ORDERED, batch: { size: 25 } });
  await kit.idle();
  expect(numbersOf(done)).toEqual(range(100));
});

test('keeps a message that is put back ahead of its key, and parks it in the end', async () => {
  const { send, listen, advance, done, calls, parked } = await setUp();
  await send(6, 2);
  await listen(ORDERED, ({ n }) => {
    if (n === 1 || (n === 0 && calls.length < 8)) throw new ImmediateRequeueAmqpError();
  });
  await advance(3 * SECOND);
  expect([numbersOf(done), parked()]).toEqual([[0, 2, 4, 3, 5], [1]]);
});

test('under manual acks, a key waits for the acknowledgement', async () => {
  const { send, listen, kit, calls } = await setUp();
  await send(4, 2);
  const given = [];
  await listen({ ...ORDERED, ackMode: 'manual' }, (_, acknowledgment) => given.push(acknowledgment), [
    'acknowledgment',
  ]);
  await kit.idle();
  expect(numbersOf(calls)).toEqual([0, 1]);
  given[0].nack();
  given[1].ack();
  await kit.idle();
  expect(numbersOf(calls).slice(2).sort()).toEqual([0, 3]);
});

test.for([{}, { quorum: true }])('keeps the order through a wait of hours, on a queue with %o', async (queue) => {
  const { send, listen, advance, done, now } = await setUp(queue);
  await send(30, 3);
  await listen({ ...ORDERED, prefetch: 12 }, ({ n }) => {
    if (n === 0 && now() < HOUR) throw new RetryAfterError(5 * HOUR);
  });
  await advance(5 * HOUR + MINUTE);
  expect([sorted(done), outOfOrder(done)]).toEqual([range(30), []]);
});

test("orders the items of packed batches, and by a schema's output", async () => {
  const { send, kit, advance } = await setUp();
  const { connectionFactory } = kit.app.connection();
  await send(60, 4, new BatchingRabbitTemplate(connectionFactory, { size: 10 }));
  const done = [];
  const schema = z
    .object({ n: z.number(), key: z.number() })
    .transform(async ({ n, key }) => ({ n, at: new Date(key) }));
  let failures = 0;
  const invoke = async ({ n, at }) => void (n === 1 && failures++ === 0 ? failIf(true) : done.push({ n, key: +at }));
  const handlers = [{ name: 'work', schema, invoke }];
  await new ListenerContainer(connectionFactory, {
    id: 'w',
    queues: ['work'],
    handlers,
    concurrency: 10,
    orderBy: ({ at }) => at,
  }).start();
  await advance(0);
  expect(done).toHaveLength(45);
  await advance(SECOND);
  expect([done.length, outOfOrder(done)]).toEqual([60, []]);
});

test('parks a message that gives no key, and one that cannot be read, and goes on', async () => {
  const { send, listen, kit, done, events } = await setUp();
  await kit.template.convertAndSend('', 'work', '{', { contentType: 'application/json' });
  await send(3, (n) => (n === 1 ? null : { id: 1 }));
  await listen({ orderBy: ({ key }) => key.id });
  await kit.idle();
  expect([numbersOf(done), events.parked.map(({ error }) => error.code).sort()]).toEqual([
    [0, 2],
    ['CONVERSION_FAILED', 'NO_ORDER_KEY'],
  ]);
});

test('keeps nothing of a key that has no message', async () => {
  const { send, listen, kit, done } = await setUp();
  await send(500, 500);
  const listener: any = await listen(ORDERED);
  await kit.idle();
  expect([done.length, listener.run.parts.dispatcher.parts.observer.byKey.size]).toEqual([500, 0]);
});

test('refuses what would break the order', async () => {
  const { listen } = await setUp();
  await expect(listen({ ...ORDERED, retry: { blocking: false } })).rejects.toThrow(
    /orderBy cannot keep the order with retry.blocking false/,
  );
  await listen(ORDERED);
  await expect(listen({ id: 'other' })).rejects.toThrow(/work and other both consume from "work"/);
});

test('validates several payloads at once, and keeps their order', async () => {
  const { send, kit } = await setUp();
  await send(20, 2);
  const [waiting, done] = [[], []];
  const validate = (value) =>
    new Promise((resolve) => (waiting.length < 4 ? waiting.push(() => resolve({ value })) : resolve({ value })));
  const handlers = [
    { name: 'work', schema: { '~standard': { validate } } as any, invoke: (job) => void done.push(job) },
  ];
  await new ListenerContainer(kit.app.connection().connectionFactory, {
    id: 'w',
    queues: ['work'],
    handlers,
    ...ORDERED,
  }).start();
  await expect.poll(() => waiting.length).toBe(4);
  for (const pass of waiting.toReversed()) pass();
  await kit.idle();
  expect([done.length, outOfOrder(done)]).toEqual([20, []]);
});
