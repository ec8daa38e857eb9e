import { expect, test } from 'vitest';
import { Queue } from '#client';
import { useApi } from '../http/api.js';
import { bind, COPIES, ownQueues, PARKED, policy, shop, watch } from './delay-setup.js';
import { connect, range } from './setup.js';

const api = useApi();

test('delivers with no application running, whatever other targets do, and keeps what cannot be routed', async () => {
  const { later, template, admin, factory } = await shop(api);
  await admin.declare(new Queue('full', { maxLength: 1, overflow: 'reject-publish' }), new Queue('gone'));
  const { seen, until } = await watch(api, 'orders');
  const byName = (queue, payload) => template.convertAndSend('', queue, payload, { delay: 2500 });
  await Promise.all([
    later('warm', 1),
    byName('full', 0),
    template.convertAndSend('', 'orders', 0, { delay: 3_600_000 }),
  ]);
  await until(1);
  await Promise.all(range(50).map((n) => byName('full', n)));
  const due = Date.now() + 2500;
  await Promise.all([
    later('routed', 2500, { key: 'hidden', headers: { BCC: ['due'] } }),
    later('no binding', 2500, { key: 'unbound' }),
    byName('orders', 'named'),
    byName('gone', 'no queue'),
  ]);
  await factory.close();
  await api.delete('/queues/~/gone');
  await until(3);
  expect(
    seen
      .slice(1)
      .map(({ body, at }) => [body, at >= due])
      .sort(),
  ).toEqual([
    ['named', true],
    ['routed', true],
  ]);

  const operator = connect(api.amqpUrl);
  await operator.holds(COPIES, 2);
  await operator.holds(PARKED, 1);
  expect(await operator.admin.listParked(PARKED)).toMatchObject([{ exchange: '', routingKey: 'gone' }]);
  expect((await operator.admin.listParked(COPIES)).map(({ routingKey }) => routingKey)).toEqual(['hidden', 'unbound']);
  await operator.admin.declare(bind('orders', 'unbound'), new Queue('gone'));
  await operator.admin.replayParked(COPIES, { filter: ({ routingKey }) => routingKey === 'unbound' });
  await operator.admin.replayParked(PARKED);
  await until(4);
  expect(seen[3]).toMatchObject({ body: 'no binding', fields: { exchange: 'shop' }, properties: { headers: {} } });
  expect(seen[3].properties.headers).toEqual({});
  expect(String((await operator.next('gone')).body)).toBe('no queue');
}, 60_000);

test('has the next application that declares the target deliver, and keep the queues from expiring', async () => {
  await policy(api, { expires: 3000 }, '^springhare\\.');
  const sender = await shop(api);
  const { seen, until } = await watch(api, 'orders');
  const due = Date.now() + 11_000;
  await sender.later('late', 11_000);
  const before = await ownQueues(api);
  await sender.factory.close();
  await shop(api);
  await until(1);
  expect(seen).toMatchObject([{ fields: { exchange: 'shop' } }]);
  expect(seen[0].at).toBeGreaterThanOrEqual(due);
  expect(await ownQueues(api)).toEqual(before.filter((name) => name !== 'canary'));
}, 60_000);

test('has a listener that was started before the first delay find it, and deliver it', async () => {
  await api.queue('orders');
  const { listen, admin } = connect(api.amqpUrl);
  await listen('orders', () => {});
  const sender = connect(api.amqpUrl);
  await sender.template.convertAndSend('', 'orders', 1, { delay: 3_600_000 });
  await sender.factory.close();
  await expect.poll(() => admin.getQueueInfo('springhare.delay.due.queue.orders')).toMatchObject({ consumerCount: 1 });
});

test('has a listener send a message round again that the broker passed on early', async () => {
  await policy(api, { 'message-ttl': 100 }, '^springhare\\.');
  const sender = await shop(api);
  const due = Date.now() + 3000;
  await sender.later(1, 3000, { priority: 5 });
  await sender.factory.close();
  const { listen, holds } = connect(api.amqpUrl);
  await holds('orders', 1);
  const seen = [];
  const invoke = ({ properties }) => void seen.push({ ...properties, isEarly: Date.now() < due });
  await listen('orders', { parameters: ['message'], invoke });
  await expect
    .poll(() => seen)
    .toMatchObject([{ isEarly: false, receivedExchange: 'shop', receivedDelay: 3000, priority: 5 }]);
});

test('gets a retry that waits in the ladder of format 1, beside new delays', async () => {
  const { later, listen } = await shop(api);
  const channel = await (await api.connect()).createConfirmChannel();
  const [due, exit, level] = ['due', 'exit', '08'].map((name) => `springhare.delay.${name}`);
  await channel.assertExchange(due, 'fanout');
  await channel.assertExchange(exit, 'headers');
  await channel.bindExchange(exit, due, '');
  await channel.bindQueue('orders', exit, '', { 'x-match': 'all', 'springhare-delay-target': 'queue:orders' });
  await channel.assertQueue(level, {
    messageTtl: 256,
    deadLetterExchange: due,
    arguments: { 'x-queue-type': 'quorum' },
  });
  const seen = [];
  await listen('orders', { parameters: ['message'], invoke: ({ properties }) => void seen.push(properties) });
  await later('new', 1);
  await expect.poll(() => seen.length).toBe(1);
  const envelope = { ladder: 'springhare.delay', exchange: 'shop', attempts: 2, queue: 'orders' };
  const headers = {
    'springhare-delay': envelope,
    'springhare-delay-target': 'queue:orders',
    'springhare-delay-8': true,
  };
  channel.sendToQueue(level, Buffer.from('1'), { headers });
  await expect.poll(() => seen[1]).toMatchObject({ receivedExchange: 'shop', retryCount: 2 });
  expect(seen[1].headers).toEqual({});
});
