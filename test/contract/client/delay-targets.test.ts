import { describe, expect, test } from 'vitest';
import { AnonymousQueue, Message, Queue } from '#client';
import { useApi } from '../http/api.js';
import { bind, ownQueues, PARKED, shop, urlOf, watch } from './delay-setup.js';
import { connect, fail, outcomeOf, proxyTo, range } from './setup.js';

const api = useApi();
const FULL = { maxLength: 5, overflow: 'reject-publish' };

describe.each([false, true])('with delayed: %s', (delayed) => {
  const exchange = { delayed };

  test('keeps, logs and announces a message that matches no binding, and replays it through its exchange', async () => {
    const { later, admin, events, logs, holds } = await shop(api, { exchange });
    await later('lost?', 20, { key: 'unbound', headers: { mine: 1 }, messageId: 'id' });
    await expect
      .poll(() => events.parked)
      .toMatchObject([
        {
          queue: PARKED,
          destination: PARKED,
          error: { code: 'UNROUTABLE' },
          message: { properties: { messageId: 'id' } },
        },
      ]);
    expect(logs.filter(({ level }) => level === 'error')).toMatchObject([
      { message: expect.stringMatching(/^Parked/) },
    ]);
    await holds(PARKED, 1);
    const listed = [{ exchange: 'shop', routingKey: 'unbound', undelivered: true, error: expect.any(String) }];
    expect(await admin.listParked(PARKED)).toMatchObject(listed);

    expect(await outcomeOf(admin.replayParked(PARKED))).toBe('UNROUTABLE');
    await holds(PARKED, 1);
    await admin.declare(bind('orders', 'unbound'));
    const { seen, until } = await watch(api, 'orders');
    expect(await admin.replayParked(PARKED)).toBe(1);
    await until(1);
    expect(seen[0]).toMatchObject({ body: 'lost?', fields: { exchange: 'shop', routingKey: 'unbound' } });
    expect(seen[0].properties.headers).toEqual({ mine: 1 });
  });

  test('keeps a message whose exchange is deleted while it waits', async () => {
    const { later, admin, holds } = await shop(api, { exchange });
    await later(1, 1000);
    await api.delete('/exchanges/~/shop');
    await holds(PARKED, 1);
    expect(await admin.listParked(PARKED)).toMatchObject([{ exchange: 'shop', routingKey: 'due' }]);
  });

  test('has messages wait for room in a full queue, and holds up no other key meanwhile', async () => {
    const { later, admin, count, events } = await shop(api, { exchange, queue: FULL });
    await admin.declare(new Queue('other'), bind('other', 'other'));
    const other = await watch(api, 'other');
    await Promise.all(range(120).map((n) => later(n, 20)));
    await expect.poll(() => count('orders')).toBe(5);
    await later(0, 20, { key: 'other' });
    await other.until(1);
    const { until, numbers } = await watch(api, 'orders');
    await until(120);
    expect([numbers(), events.parked]).toEqual([range(120), []]);
  });

  test('shows another client the message as it was sent', async () => {
    const { template, admin } = await shop(api, { exchange });
    await admin.declare(new Queue('blind'), bind('blind', 'secret'));
    const [{ seen, until }, blind] = [await watch(api, 'orders'), await watch(api, 'blind')];
    const headers = { mine: { nested: [1, 'two'] }, CC: ['copy'] };
    const sent = { priority: 7, messageId: 'id', userId: api.username, correlationId: 'c' };
    const all = { ...sent, expiration: 60_000, headers: { ...headers, BCC: ['secret'], 'x-delay': 300 } };
    await template.send('shop', 'due', new Message(Buffer.from('text'), all));
    await until(1);
    expect(seen[0].fields).toMatchObject({ exchange: 'shop', routingKey: 'due' });
    expect(seen[0].properties).toMatchObject({ ...sent, expiration: '60000', deliveryMode: 2 });
    expect(seen[0].properties.headers).toEqual({ ...headers, 'x-delay': -300 });
    await blind.until(1);
  });

  test('counts expiration from the end of the delay', async () => {
    const queue = { deadLetterExchange: '', deadLetterRoutingKey: 'expired' };
    const { later, admin } = await shop(api, { exchange, queue });
    await admin.declare(new Queue('expired'));
    const { seen, until } = await watch(api, 'expired');
    const sentAt = Date.now();
    await later(1, 600, { expiration: 300 });
    await until(1);
    expect(seen[0].at - sentAt).toBeGreaterThanOrEqual(899);
    expect(seen[0].properties.headers['x-death']).toMatchObject([{ queue: 'orders', reason: 'expired' }]);
  });
});

test('keeps a retry whose queue is deleted, and replays it to that queue alone', async () => {
  const owner = await shop(api);
  const { listen, events, admin } = connect(api.amqpUrl);
  const listener = await listen('orders', fail, { retry: { blocking: false, initialInterval: 1500 } });
  await owner.template.convertAndSend('shop', 'due', 'again');
  await expect.poll(() => events.retried.length).toBe(1);
  await listener.stop();
  await api.delete('/queues/~/orders');
  await owner.holds(PARKED, 1);
  expect(await admin.listParked(PARKED)).toMatchObject([{ queue: 'orders', exchange: 'shop', routingKey: 'due' }]);
  await api.queue('orders');
  await admin.replayParked(PARKED);
  expect((await owner.next('orders')).properties).toMatchObject({ receivedExchange: 'shop', retryCount: 0 });
});

test('keeps the order of messages with one delay', async () => {
  const { later } = await shop(api);
  const { seen, until } = await watch(api, 'orders');
  await later(-1, 2500);
  await Promise.all(range(150).map((n) => later(n, 2500)));
  await until(151);
  expect(seen.map(({ body }) => Number(body))).toEqual([-1, ...range(150)]);
});

test('takes 10,000 delays to 300 queues over a slow link, in a bounded number of queues', async () => {
  const names = range(300).map((n) => `q${n}`);
  const { admin, count } = connect(api.amqpUrl);
  await admin.declare(...names.map((name) => new Queue(name)));
  const proxy = await proxyTo(api.amqpUrl);
  proxy.latency = 4;
  const { template } = connect(proxy.url);
  const sends = range(10_000).map((n) => template.convertAndSend('', names[n % 300], n, { delay: 100 }));
  expect(new Set(await Promise.all(sends.map(outcomeOf)))).toEqual(new Set(['resolved']));
  const total = async () => (await Promise.all(names.map(count))).reduce((sum, each) => sum + each);
  await expect.poll(total, { timeout: 60_000, interval: 500 }).toBe(10_000);
  expect((await ownQueues(api)).filter((name) => name.startsWith('due.')).length).toBeLessThanOrEqual(33);
}, 120_000);

test('gives the delays that are used most a queue each, up to eight, and one hop', async () => {
  const { later, count } = await shop(api);
  for (const n of range(10)) await Promise.all(range(400).map(() => later(n, 3_600_000 + 2000 * n)));
  const fixed = (await ownQueues(api)).filter((name) => name.startsWith('fixed.'));
  expect(fixed).toEqual(range(8).map((n) => `fixed.${n}`));
  expect(await count('springhare.delay.fixed.7')).toBeGreaterThan(100);
}, 120_000);

test('delivers a fixed delay once, after another place has been freed', async () => {
  const sendMany = ({ later }, delay) => Promise.all(range(250).map((n) => later(n, delay)));
  const first = await shop(api);
  for (const delay of [3_600_000, 7_200_000]) await sendMany(first, delay);
  await first.factory.close();
  await api.delete('/queues/~/springhare.delay.fixed.0');
  const second = await shop(api);
  await sendMany(second, 7_200_000);
  const counts = () => Promise.all([0, 1].map((place) => second.count(`springhare.delay.fixed.${place}`)));
  const [inFirst, inSecond] = await counts();
  expect(inFirst).toBeGreaterThan(200);
  expect(inSecond).toBeLessThanOrEqual(250);
});

test("delivers each application's own messages from the lane that they share", async () => {
  const clients = [connect(api.amqpUrl), connect(api.amqpUrl)];
  const names = await Promise.all(clients.map(({ admin }) => admin.declareQueue(new AnonymousQueue())));
  const send = (index, n) => clients[index].template.convertAndSend('', names[index], n, { delay: 1200 });
  await Promise.all([0, 1].map((index) => clients[index].template.convertAndSend('', names[index], 0, { delay: 1e7 })));
  await expect
    .poll(() => clients[0].admin.getQueueInfo('springhare.delay.due.shared'))
    .toMatchObject({ consumerCount: 2 });
  const seen = [];
  for (const [index, { factory }] of clients.entries()) {
    const channel = await (await factory.parts.consumerLink.ready()).openChannel();
    await channel.consume(names[index], { noAck: true }, (message) => seen.push(message.properties.receivedExchange));
  }
  await Promise.all(range(20).map((n) => send(n % 2, n)));
  await expect.poll(() => seen).toEqual(Array(20).fill(''));
});

test('repeats few messages in a queue with room, while its full neighbour refuses messages of many keys', async () => {
  const { later, admin } = await shop(api, { queue: FULL });
  await admin.declare(new Queue('roomy'), bind('roomy', '#'), bind('orders', '#'));
  await Promise.all(range(100).map((n) => later(n, 1, { key: `order.${n}` })));
  await later(-1, 2000, { key: 'last' });
  const { seen, until } = await watch(api, 'roomy');
  await until(100);
  await expect.poll(() => seen.some(({ body }) => body === '-1')).toBe(true);
  expect(seen.length).toBeLessThan(150);
});

test("lets two applications delay side by side, neither with the other's permissions", async () => {
  await shop(api);
  await api.put('/exchanges/~/bank', { type: 'fanout', durable: true });
  await api.post('/bindings/~/e/bank/q/orders', {});
  const { seen, until } = await watch(api, 'orders');
  const clients = [];
  for (const name of ['shop', 'bank']) {
    const allowed = `^springhare\\.delay\\.|^${name}$`;
    const client = connect(urlOf(api, await api.user('', { configure: allowed, write: allowed, read: allowed })));
    await Promise.all(range(20).map((n) => client.template.convertAndSend(name, 'due', n, { delay: 400 })));
    clients.push(client);
  }
  await until(40);
  expect(new Set(seen.map(({ fields }) => fields.exchange))).toEqual(new Set(['shop', 'bank']));
  expect(clients.flatMap(({ logs }) => logs.filter(({ level }) => level !== 'debug'))).toEqual([]);
});

test('does not lend its permissions to a message that claims another target', async () => {
  const { later, admin, holds, count } = await shop(api);
  await admin.declare(new Queue('private'));
  await later(1, 1);
  const channel = await (await api.connect()).createChannel();
  const envelope = { ladder: 'springhare.delay', exchange: '', routingKey: 'private', due: 1, delay: 'Infinity' };
  channel.sendToQueue('springhare.delay.due.exchange.shop', Buffer.from('2'), {
    headers: { 'springhare-delay': envelope },
  });
  await holds(PARKED, 1);
  expect(await count('private')).toBe(0);
});
