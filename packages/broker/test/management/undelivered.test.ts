import { connect } from 'amqplib';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const PATH = '/springhare/parked/~/springhare.delay.parked';
const full = { 'x-max-length': 0, 'x-overflow': 'reject-publish' };
const replay = async (user = api) => (await user.post(`${PATH}/replay`, { all: true })).body;
const delayed = async () => (await api.read('/springhare/delayed/~')).items;
const send = () => api.publish('later', 'key', 'a', { headers: { 'x-delay': 1, own: 1 } });

async function bound(queue, args = {}) {
  await api.queue(queue, args);
  await api.post(`/bindings/~/e/later/q/${queue}`, { routing_key: 'key' });
}

async function parkOne() {
  await send();
  await expect.poll(async () => (await api.read(PATH)).total).toBe(1);
}

beforeEach(async () => {
  await api.put('/exchanges/~/later', { type: 'x-delayed-message', arguments: { 'x-delayed-type': 'direct' } });
});

it('lists an undelivered message, and replays it through its exchange with no delay', async () => {
  await parkOne();
  expect((await api.read(PATH)).items).toMatchObject([
    { undelivered: true, original_queue: null, original_exchange: 'later', original_routing_key: 'key' },
  ]);
  await bound('q');
  expect(await replay()).toEqual({ replayed: 1, failed: 0, reasons: [] });
  const [{ exchange, routing_key, properties }] = await api.take('q');
  expect([exchange, routing_key, properties.headers]).toEqual(['later', 'key', { own: 1 }]);
  expect((await api.read(PATH)).total).toBe(0);
});

it('keeps it parked, and sends it to no queue, until all can take it', async () => {
  await parkOne();
  expect((await replay()).reasons).toEqual(["no queue is bound to exchange 'later' for routing key 'key'"]);
  await bound('free');
  const reader = await api.user('management', { configure: '', write: '', read: '.*' });
  expect((await replay(reader)).reasons).toEqual([expect.stringContaining("write access to exchange 'later'")]);
  await bound('full', full);
  expect((await replay()).reasons).toEqual(["queue 'full' is full"]);
  await api.delete('/exchanges/~/later');
  expect((await replay()).reasons).toEqual(["exchange 'later' no longer exists"]);
  expect([await api.take('free'), (await api.read(PATH)).total]).toEqual([[], 1]);
});

it('shows what waits for room, cancels it, and delivers the rest when a policy goes', async () => {
  await api.put('/policies/~/full', { pattern: '^q$', definition: { 'max-length': 0, overflow: 'reject-publish' } });
  await bound('q');
  await send();
  await send();
  await expect.poll(delayed).toMatchObject([{ waiting_for: ['q'] }, { waiting_for: ['q'] }]);
  expect((await api.delete(`/springhare/delayed/~/${(await delayed())[0].id}`)).status).toBe(204);
  await api.delete('/policies/~/full');
  expect([(await api.take('q')).length, await delayed()]).toEqual([1, []]);
});

it.for([
  [{ read: '^later$' }, 'accepted'],
  [{ write: '^later$' }, 'accepted'],
  [{ configure: '.*' }, 403],
] as const)('a notice consumer with the permissions %o is %s', async ([permissions, outcome]) => {
  const user = await api.user('', { configure: '', write: '', read: '', ...permissions });
  const { hostname, port } = new URL(api.amqpUrl);
  const connection = await connect({
    hostname,
    port: Number(port),
    vhost: api.vhost,
    username: user.username,
    password: 'pä:ss',
  });
  onTestFinished(() => connection.close());
  const channel = (await connection.createChannel()).on('error', () => {});
  const options = { noAck: true, arguments: { 'x-exchange': 'later' } };
  const consumed = channel.consume('amq.springhare.undelivered', () => {}, options);
  expect(await consumed.then(() => 'accepted').catch(({ code }) => code)).toBe(outcome);
  expect(await api.read('/consumers/~')).toEqual([]);
});
