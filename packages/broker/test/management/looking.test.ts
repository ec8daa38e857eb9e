import { expect, it } from 'vitest';
import { useApi } from '../../../../test/contract/http/api.js';

const api = useApi();
const QUORUM = { 'x-queue-type': 'quorum' };
const TYPES = { quorum: QUORUM, classic: { 'x-max-priority': 9 } };
const payloads = (messages) => messages.map((message) => message.payload);

const LOOKS = {
  ack_requeue_true: () => api.take('q', { ackmode: 'ack_requeue_true', count: 2 }),
  reject_requeue_true: () => api.take('q', { ackmode: 'reject_requeue_true', count: 2 }),
  browse: async () => (await api.read('/springhare/messages/~/q?limit=2')).items,
  parked: async () => (await api.read('/springhare/parked/~/q?limit=2')).items,
};

for (const [type, args] of Object.entries(TYPES)) {
  it.each(Object.keys(LOOKS))(`looking at a ${type} queue 25 times by %s loses and moves nothing`, async (way) => {
    for (const queue of ['q', 'unseen']) {
      await api.queue(queue, args);
      for (const [index, priority] of [0, 9, 0, 9, 9].entries()) await api.publish('', queue, `${index}`, { priority });
    }
    for (let looks = 0; looks < 25; looks++) expect(payloads(await LOOKS[way]())).toEqual(['1', '3']);
    // It overtakes the same messages as in a queue that nobody looked at.
    for (const queue of ['q', 'unseen']) await api.publish('', queue, 'late', { priority: 9 });
    expect(payloads(await api.take('q'))).toEqual(payloads(await api.take('unseen')));
  });
}

it("shows a quorum queue's messages as a get would, and adds no delivery to their counts", async () => {
  await api.queue('q', { ...QUORUM, 'x-delivery-limit': 1 });
  for (const payload of ['returned', 'fresh']) await api.publish('', 'q', payload);
  const channel = await (await api.connect()).createChannel();
  await channel.get('q');
  await channel.close();
  const shown = await api.take('q', { ackmode: 'ack_requeue_true' });
  expect(shown).toMatchObject([
    { payload: 'returned', redelivered: true, message_count: 1, properties: { headers: { 'x-delivery-count': 1 } } },
    { payload: 'fresh', redelivered: false, message_count: 0, properties: [] },
  ]);
  expect(await api.take('q')).toEqual(shown);
});

it('shows a quorum queue only to a user who may read it', async () => {
  await api.queue('q', QUORUM);
  await api.publish('', 'q', 'secret');
  const writer = await api.user('management', { configure: '', write: '.*', read: '' });
  expect(await writer.take('q', { ackmode: 'ack_requeue_true' })).toMatchObject({ error: 'not_authorised' });
});

it('passes over the expired messages of a quorum queue, as a get does', async () => {
  await api.queue('q', QUORUM);
  await api.publish('', 'q', 'first');
  await api.publish('', 'q', 'expired', { expiration: '1' });
  await api.publish('', 'q', 'last');
  const look = () => api.take('q', { ackmode: 'ack_requeue_true' });
  await expect.poll(async () => payloads(await look())).toEqual(['first', 'last']);
  expect(await look()).toEqual(await api.take('q'));
});

it('refuses a quorum queue with a single active consumer, as a get does', async () => {
  await api.queue('q', { ...QUORUM, 'x-single-active-consumer': true });
  const refusal = await api.take('q');
  expect(refusal).toMatchObject({ reason: expect.stringContaining('single active consumer') });
  expect(await api.take('q', { ackmode: 'ack_requeue_true' })).toEqual(refusal);
});
