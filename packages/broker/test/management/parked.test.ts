import { beforeEach, expect, it } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const PATH = '/springhare/parked/~/q.parked';
const origin = { 'x-original-exchange': 'amq.fanout', 'x-original-routingKey': 'placed' };
const failure = { 'x-exception-message': 'boom', 'x-exception-stacktrace': 'at handler', 'x-original-queue': 'q' };
const park = (payload: string, headers = {}) =>
  api.publish('', 'q.parked', payload, { message_id: payload, headers: { ...origin, ...failure, ...headers } });
const parked = async () => (await api.read(PATH)).items;
const replay = async (which) => (await api.post(`${PATH}/replay`, which)).body;

beforeEach(async () => void (await Promise.all([api.queue('q'), api.queue('q.parked')])));

it('lists parking queues, and their messages with the errors', async () => {
  await park('a');
  expect(await api.read('/springhare/parked/~')).toEqual([{ name: 'q.parked', messages: 1, kind: 'parking' }]);
  expect(await parked()).toMatchObject([
    { payload: 'a', error: 'boom', stacktrace: 'at handler', original_queue: 'q' },
  ]);
});

it('replays one message to its own queue alone, without the failure', async () => {
  await park('a');
  await park('b', { CC: ['sibling'], 'x-delivery-count': 3, 'springhare-copy': { attempts: 3 } });
  await api.queue('sibling');
  await api.post('/bindings/~/e/amq.fanout/q/sibling');
  expect(await replay({ ids: [(await parked())[1].id] })).toEqual({ replayed: 1, failed: 0, reasons: [] });
  expect((await api.take('q')).map((message) => message.properties)).toEqual([{ message_id: 'b', headers: origin }]);
  expect(await api.take('sibling')).toEqual([]);
  expect(await parked()).toMatchObject([{ payload: 'a', redelivered: false }]);
});

it('lists and replays a dead letter with its first exchange and key', async () => {
  await api.queue('dead');
  await api.queue('source', { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' });
  await api.post('/bindings/~/e/amq.fanout/q/source');
  await api.publish('amq.fanout', 'placed', 'a');
  await api.take('source', { ackmode: 'reject_requeue_false' });
  expect((await api.read('/springhare/parked/~/dead')).items).toMatchObject([
    { error: 'rejected', original_queue: 'source', original_exchange: 'amq.fanout', original_routing_key: 'placed' },
  ]);
  expect((await api.post('/springhare/parked/~/dead/replay', { all: true })).body).toMatchObject({ replayed: 1 });
  expect(await api.take('source')).toMatchObject([{ payload: 'a', properties: { headers: origin } }]);
});

it("replays a message that names no queue by its parking queue's name, if that tells", async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  await api.queue('springhare.parked');
  for (const queue of ['q.parked', 'springhare.parked']) {
    channel.sendToQueue(queue, Buffer.from('a'), { headers: { 'x-original-queue': Buffer.from('bytes') } });
  }
  await channel.waitForConfirms();
  expect(await replay({ all: true })).toMatchObject({ replayed: 1 });
  expect(await api.take('q')).toMatchObject([{ payload: 'a' }]);
  expect((await api.post('/springhare/parked/~/springhare.parked/replay', { all: true })).body).toEqual({
    replayed: 0,
    failed: 1,
    reasons: ['a message does not say which queue it failed on'],
  });
});

it('keeps what it cannot replay, and says why', async () => {
  await api.queue('full', { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  for (const queue of ['gone', 'q', 'full']) await park(queue, { 'x-original-queue': queue });
  expect(await replay({ all: true })).toEqual({
    replayed: 1,
    failed: 2,
    reasons: ["queue 'gone' no longer exists", "queue 'full' is full"],
  });
  expect(await parked()).toMatchObject([{ payload: 'gone' }, { payload: 'full' }]);
});

it('keeps the message when the user may not publish it', async () => {
  await park('a');
  const reader = await api.user('management', { configure: '', write: '', read: '.*' });
  expect((await reader.post(`${PATH}/replay`, { all: true })).body).toMatchObject({ replayed: 0, failed: 1 });
  expect(await parked()).toHaveLength(1);
});

it('does not go round when a replayed message is parked again', async () => {
  await api.queue('bounce', {
    'x-max-length': 0,
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': 'q.parked',
  });
  await park('a', { 'x-original-queue': 'bounce' });
  expect(await replay({ all: true })).toEqual({ replayed: 1, failed: 0, reasons: [] });
  expect(await parked()).toHaveLength(1);
});

it('replays a long queue once and in order, although asked twice at the same time', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  const sent = Array.from({ length: 5500 }, (_, n) => `${n}`);
  for (const payload of sent) channel.sendToQueue('q.parked', Buffer.from(payload), { headers: failure });
  await channel.waitForConfirms();
  await Promise.all([replay({ all: true }), replay({ all: true })]);
  expect((await api.take('q', { count: 20_000 })).map((message) => message.payload)).toEqual(sent);
  expect(await parked()).toEqual([]);
});

it('discards by id, and never by an id from an earlier queue of that name', async () => {
  await park('old');
  const [stale] = await parked();
  await api.delete('/queues/~/q.parked');
  await api.queue('q.parked');
  await park('new');
  expect((await api.post(`${PATH}/discard`, { ids: [stale.id] })).body).toEqual({ discarded: 0 });
  expect((await api.post(`${PATH}/discard`, {})).status).toBe(400);
  expect((await api.post(`${PATH}/discard`, { ids: [(await parked())[0].id] })).body).toEqual({ discarded: 1 });
});
