import { expect, test } from 'vitest';
import { useApi } from '../http/api.js';
import { ownQueues, PARKED, policy, shop, watch } from './delay-setup.js';
import { range } from './setup.js';

const api = useApi();

/** Each message says when it is due. */
async function expectNoneEarly({ later }, { seen, until }, delays: number[], meanwhile = async () => {}) {
  const before = seen.length;
  await Promise.all(delays.map((delay) => later(Date.now() + delay, delay)));
  await meanwhile();
  await until(before + delays.length);
  expect(seen).toHaveLength(before + delays.length);
  expect(seen.filter(({ body, at }) => at < Number(body))).toEqual([]);
  expect(seen.filter(({ fields }) => fields.exchange !== 'shop' || fields.routingKey !== 'due')).toEqual([]);
}

test.each([
  ['a length limit that refuses', { 'max-length': 8_000_000, overflow: 'reject-publish' }],
  ['a short length limit that drops', { 'max-length': 60, overflow: 'drop-head' }],
  ['a delivery limit', { 'delivery-limit': 1 }],
])('delivers every delay under a policy on all queues of %s', async (_, definition) => {
  await policy(api, definition);
  const delays = range(100).map((n) => 700 + 9 * n);
  await expectNoneEarly(await shop(api), await watch(api, 'orders'), delays);
});

test("sends nothing to a policy's dead-letter exchange, and is not misled by its key", async () => {
  await api.put('/exchanges/~/dead', { type: 'fanout', durable: true });
  await api.queue('dead');
  await api.post('/bindings/~/e/dead/q/dead', {});
  await policy(api, { 'dead-letter-exchange': 'dead', 'dead-letter-routing-key': 'other' });
  const client = await shop(api);
  await expectNoneEarly(client, await watch(api, 'orders'), [1, 300, 1400]);
  expect(await client.count('dead')).toBe(0);
});

test('drops no parked delay for a length limit on all queues', async () => {
  await policy(api, { 'max-length': 5 }, 'parked$');
  const { later, events, admin, holds } = await shop(api);
  await Promise.all(range(8).map((n) => later(n, 1, { key: 'unbound' })));
  await holds(PARKED, 5);
  await admin.purgeQueue(PARKED);
  await expect.poll(() => events.parked.length).toBe(8);
  await holds(PARKED, 3);
});

test('is never early under a TTL policy on all queues, for a delay of a day either', async () => {
  await policy(api, { 'message-ttl': 200 });
  const client = await shop(api);
  const watcher = await watch(api, 'orders');
  await client.later(Number.POSITIVE_INFINITY.toString(), 86_400_000);
  await expectNoneEarly(client, watcher, [3000, 3500]);
}, 60_000);

test.each([
  ['a waiting queue', /^wait\.2048$/],
  ['every queue', /./],
])('is never early after somebody has deleted %s', async (_, pattern) => {
  const [client, watcher] = [await shop(api), await watch(api, 'orders')];
  await expectNoneEarly(client, watcher, [1500]);
  for (const name of await ownQueues(api))
    if (pattern.test(name)) await api.delete(`/queues/~/springhare.delay.${name}`);
  await expectNoneEarly(client, watcher, [2200]);
});

test('declares again an exchange that is deleted from the middle of its way', async () => {
  const [client, watcher] = [await shop(api), await watch(api, 'orders')];
  await expectNoneEarly(client, watcher, [1]);
  await api.delete('/exchanges/~/springhare.delay.ready');
  await expect.poll(() => api.read('/exchanges/~/springhare.delay.ready/bindings/source')).toMatchObject([{}]);
  await expectNoneEarly(client, watcher, [300]);
});

test('is never early after somebody has deleted its exchanges', async () => {
  const [client, watcher] = [await shop(api), await watch(api, 'orders')];
  await expectNoneEarly(client, watcher, [300]);
  const names = (await api.names('/exchanges/~')).filter((name) => name.startsWith('springhare.delay.'));
  for (const name of names) await api.delete(`/exchanges/~/${name}`);
  await expectNoneEarly(client, watcher, [2600]);
});

test('sends again a delay that a waiting queue refuses just after it was declared', async () => {
  await policy(api, { 'max-length': 1, overflow: 'reject-publish' }, '\\.wait\\.');
  const { later } = await shop(api);
  const { until, numbers } = await watch(api, 'orders');
  await later(0, 1100);
  await later(1, 1100);
  await until(2);
  expect(numbers()).toEqual([0, 1]);
});
