import { expect, test } from 'vitest';
import { Binding, DirectExchange, Message, Queue } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, fail, foreignChannel, gate, proxyTo, QUICK_RETRY, range } from './setup.js';

const target = useTarget();
const once = { retry: { maxAttempts: 1 } };

/** A queue whose dead-letter exchange leads the key `bound` to another queue. */
async function deadLettering({ admin }, deadOptions = {}, exchangeOptions = {}) {
  const [source, exchange] = [new DirectExchange(unique('x')), new DirectExchange(unique('dlx'), exchangeOptions)];
  const [work, dead] = [
    new Queue(unique('q'), { deadLetterExchange: exchange }),
    new Queue(unique('dead'), deadOptions),
  ];
  const bind = (from, { name }, routingKey) => new Binding({ exchange: from.name, destination: name, routingKey });
  await admin.declare(source, exchange, work, dead, bind(source, work, 'bound'), bind(source, work, 'astray'));
  await admin.declare(bind(exchange, dead, 'bound'));
  return { source: source.name, work: work.name, dead: dead.name };
}

test('keeps a message whose dead-letter exchange has no binding for its key, and uses the route that works', async () => {
  const client = connect(target.url);
  const { source, work, dead } = await deadLettering(client);
  await client.listen(work, fail, once);
  for (const key of ['astray', 'bound']) await client.template.convertAndSend(source, key, key);
  await expect.poll(() => client.events.parked.length).toBe(2);
  expect(await client.admin.listParked(work)).toMatchObject([{ routingKey: 'astray' }]);
  expect(await client.admin.listParked(work, { from: dead })).toMatchObject([
    { exchange: source, routingKey: 'bound' },
  ]);
  expect(client.logs).toContainEqual({ level: 'error', message: expect.stringMatching(/did not bring it to a queue/) });
});

test('keeps a message that a full dead-letter queue refuses', async () => {
  const client = connect(target.url);
  const { source, work } = await deadLettering(client, { maxLength: 0, overflow: 'reject-publish' });
  await client.listen(work, fail, once);
  await client.template.convertAndSend(source, 'bound', 1);
  await client.holds(`${work}.parked`, 1);
});

test('lets the broker use an internal dead-letter exchange, and keeps a copy', async () => {
  const client = connect(target.url);
  const { source, work, dead } = await deadLettering(client, {}, { internal: true });
  await client.listen(work, fail, once);
  for (const key of ['astray', 'bound']) await client.template.convertAndSend(source, key, key);
  await client.holds(dead, 1);
  await client.holds(`${work}.parked`, 2);
});

test('writes a dead letter as the broker would', async () => {
  const client = connect(target.url);
  const { source, work, dead } = await deadLettering(client);
  const channel = await foreignChannel(target.url);
  const send = () => client.template.convertAndSend(source, 'bound', 1, { expiration: 60_000, messageId: 'id' });
  await send();
  channel.reject((await channel.get(work)) as any, false);
  await client.holds(dead, 1);
  await client.listen(work, fail, once);
  await send();
  await client.holds(dead, 2);
  const [theirs, ours] = [(await channel.get(dead)) as any, (await channel.get(dead)) as any];
  theirs.properties.headers['x-death'][0].time = { '!': 'timestamp', value: expect.any(Number) };
  expect(ours.properties).toMatchObject(theirs.properties);
  expect(ours.fields).toMatchObject({ exchange: theirs.fields.exchange, routingKey: 'bound' });
});

test('counts the rounds of a retry loop that the application has built from dead-letter exchanges', async () => {
  const { admin, template, listen } = connect(target.url);
  const [work, wait] = [unique('q'), unique('wait')];
  const to = (deadLetterRoutingKey) => ({ deadLetterExchange: '', deadLetterRoutingKey });
  await admin.declare(new Queue(work, to(wait)), new Queue(wait, { ttl: 5, ...to(work) }));
  const counts = [];
  const invoke = (deaths = []) =>
    counts.push(Object.fromEntries(deaths.map((it) => [it.reason, it.count]))) < 4 && fail();
  await listen(work, { parameters: [{ kind: 'header', name: 'x-death' }], invoke }, once);
  await template.convertAndSend(work, 1);
  await expect.poll(() => counts).toEqual([{}, ...[1, 2, 3].map((count) => ({ rejected: count, expired: count }))]);
});

test('parks every property and header as it came, and lists those that the broker would act on', async () => {
  const { admin, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const channel = await foreignChannel(target.url);
  const typed = (type, value) => ({ '!': type, value });
  const headers = { float: typed('float', 0.1), money: typed('decimal', { places: 2, digits: 1990 }), CC: ['nowhere'] };
  const user = decodeURIComponent(new URL(target.url).username) || 'guest';
  const properties = {
    messageId: 'id',
    type: 't',
    appId: 'a',
    priority: 7,
    timestamp: 5,
    correlationId: 'c',
    userId: user,
  };
  await listen(name, { parameters: ['message'], invoke: fail }, once);
  channel.sendToQueue(name, Buffer.of(255), { ...properties, headers, expiration: 60_000, persistent: false });
  await holds(`${name}.parked`, 1);
  const [{ message }] = await admin.listParked(name);
  expect(message.properties).toMatchObject({ expiration: 60_000, persistent: false, receivedUserId: user });
  expect(message.properties.headers).toMatchObject({ CC: ['nowhere'] });
  await holds(`${name}.parked`, 1);
  const copy = (await channel.get(`${name}.parked`)) as any;
  expect(copy.properties).toMatchObject({ ...properties, expiration: undefined, deliveryMode: 2 });
  expect(copy.properties.headers).toMatchObject({ float: Math.fround(0.1), money: headers.money });
});

test('takes no user id from a header, which anybody can write', async () => {
  const { template, queue, listen } = connect(target.url);
  const [name, seen] = [await queue(), []];
  await listen(name, {
    parameters: ['message'],
    invoke: ({ properties }) => void seen.push(properties.receivedUserId),
  });
  const headers = { 'springhare-copy': { queue: name, userId: 'admin', attempts: {}, deaths: [null, 1] } };
  await template.send('', name, new Message(Buffer.alloc(0), { headers }));
  await expect.poll(() => seen).toEqual([undefined]);
});

test.each([{}, { prefetch: 1 }])('goes on with the others while messages cannot be parked (%j)', async (options) => {
  const { admin, template, queue, listen, holds } = connect(target.url);
  const [name, handled] = [await queue(), []];
  await admin.declare(new Queue(`${name}.parked`, { maxLength: 0, overflow: 'reject-publish' }));
  await Promise.all(range(40).map((n) => template.convertAndSend(name, n)));
  const listener = await listen(name, (n) => (n % 2 ? void handled.push(n) : fail()), { ...once, ...options });
  await expect.poll(() => handled.length).toBe(20);
  expect(listener.status.state).toBe('parking-failed');
  await admin.deleteQueue(`${name}.parked`);
  await holds(`${name}.parked`, 20);
});

test('lets other messages have the slots of those that wait for their next attempt', async () => {
  const { template, queue, listen } = connect(target.url);
  const [name, handled] = [await queue(), []];
  await Promise.all(range(20).map((n) => template.convertAndSend(name, n)));
  await listen(name, (n) => (n < 10 ? fail() : void handled.push(n)), {
    concurrency: 2,
    retry: { initialInterval: 3_600_000 },
  });
  await expect.poll(() => handled.length).toBe(10);
});

test('goes on counting attempts after a lost connection', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue, listen, holds } = connect(proxy.url);
  const [name, attempts, second] = [await queue(), [], gate()];
  const invoke = ({ properties }) => (attempts.push(properties.retryCount) === 2 ? [second.open(), fail()] : fail());
  await listen(name, { parameters: ['message'], invoke }, { retry: { ...QUICK_RETRY, multiplier: 30 } });
  await template.convertAndSend(name, 1);
  await second.passed;
  proxy.cut();
  await holds(`${name}.parked`, 1);
  expect(attempts).toEqual([0, 1, 2]);
});
