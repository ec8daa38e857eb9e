import { expect, test } from 'vitest';
import { BatchingRabbitTemplate, Message } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, fail, range, QUICK_RETRY as retry } from './setup.js';

const target = useTarget();

const NEVER = 3_600_000;

test('hands over a batch when it is full, and the rest when its time is up', async () => {
  const timers = new Set<() => void>();
  const clock = { now: () => 0, schedule: (_, task) => timers.add(task) && (() => void timers.delete(task)) };
  const { template, queue, listen, holds } = connect(target.url, { clock });
  const name = await queue();
  const batches = [];
  await Promise.all(range(7).map((n) => template.convertAndSend(name, n)));
  const listener = await listen(name, (batch) => void batches.push(batch), { batch: { size: 3 } });
  await expect
    .poll(() => [batches, timers.size])
    .toEqual([
      [
        [0, 1, 2],
        [3, 4, 5],
      ],
      1,
    ]);
  for (const task of timers) task();
  await expect.poll(() => batches[2]).toEqual([6]);
  await listener.stop();
  await holds(name, 0);
});

test('hands back a batch that has not filled when it stops', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  await template.convertAndSend(name, 1);
  const listener = await listen(name, fail, { batch: { timeout: NEVER } });
  await holds(name, 0);
  await listener.stop();
  await holds(name, 1);
});

test('parks only the bad items of a batch', async () => {
  const { admin, template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const handled = [];
  await template.send('', name, new Message(Buffer.from('{'), { contentType: 'application/json' }));
  await Promise.all(range(4).map((n) => template.convertAndSend(name, n)));
  await listen(name, (batch) => (batch.includes(2) ? fail() : void handled.push(...batch)), {
    batch: { size: 5, timeout: NEVER },
    retry,
  });
  await expect.poll(() => handled).toEqual([0, 1, 3]);
  await holds(`${name}.parked`, 2);
  expect((await admin.listParked(name)).map(({ message }) => String(message.body))).toEqual(['{', '2']);
});

test("packs sends in Spring's format, and resolves them on the confirm", async () => {
  const { factory, queue, next, count } = connect(target.url);
  const name = await queue();
  const batching = new BatchingRabbitTemplate(factory, { size: 2 });
  await Promise.all(['a', 'bc', 'd'].map((text) => batching.convertAndSend(name, text)));
  expect(await count(name)).toBe(2);
  const { body, properties } = await next(name);
  expect(body).toEqual(Buffer.from('\0\0\0\x01a\0\0\0\x02bc'));
  expect(properties.headers).toEqual({ springBatchFormat: 'lengthHeader4', amqp_batchSize: 2 });
  const nowhere = unique('none');
  const results = await Promise.allSettled([1, 2].map((n) => batching.convertAndSend(nowhere, n)));
  expect(results).toMatchObject([{ reason: { code: 'UNROUTABLE' } }, { reason: { code: 'UNROUTABLE' } }]);
});

test('keeps the order and the properties of messages that cannot share a batch, and flushes on close', async () => {
  const { factory, queue } = connect(target.url);
  const name = await queue();
  const batching = new BatchingRabbitTemplate(factory, { timeout: NEVER, template: { compression: 'gzip' } });
  const options = [{}, {}, { correlationId: 'own' }, { headers: { own: 1 } }, {}, {}];
  const sends = options.map((each, n) => batching.convertAndSend('', name, n, each));
  await factory.close();
  await Promise.all(sends);
  const seen = [];
  const ids = new Set();
  const invoke = (n, { properties }) =>
    ids.add(properties.messageId) && void seen.push([n, properties.correlationId ?? properties.headers.own]);
  await connect(target.url).listen(name, { parameters: ['payload', 'message'], invoke });
  await expect
    .poll(() => seen)
    .toEqual([undefined, undefined, 'own', 1, undefined, undefined].map((own, n) => [n, own]));
  expect(ids.size).toBe(6);
});

test.each([true, false])(
  'retries and parks one item of a packed batch, and handles the others once (blocking: %s)',
  async (blocking) => {
    const { factory, queue, listen, holds, next } = connect(target.url);
    const name = await queue();
    const calls = [];
    const listener = await listen(name, (n) => calls.push(n) && n === 1 && fail(), { retry: { ...retry, blocking } });
    const batching = new BatchingRabbitTemplate(factory);
    await Promise.all(range(3).map((n) => batching.convertAndSend(name, n)));
    await holds(`${name}.parked`, 1);
    await expect.poll(() => calls.toSorted()).toEqual([0, 1, 1, 1, 2]);
    expect(String((await next(`${name}.parked`)).body)).toBe('1');
    await listener.stop();
    await holds(name, 0);
  },
);
