import { beforeEach, expect, it } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from './api.js';

const api = useApi();
const old = rabbitmqVersion?.startsWith('3.');
beforeEach(async () => void (await api.queue('q')));

it('carries every property from publish to get', async () => {
  const properties = {
    content_type: 'text/plain',
    content_encoding: 'UTF-8',
    delivery_mode: 2,
    priority: 3,
    correlation_id: 'c',
    reply_to: 'r',
    expiration: '600000',
    message_id: 'm',
    timestamp: 1_700_000_000,
    type: 't',
    user_id: api.username,
    app_id: 'a',
    headers: { int: 1, big: 2 ** 40, float: 1.5, list: [1, 'x'], table: { flag: true } },
  };
  expect((await api.publish('', 'q', 'héllo', properties)).body).toEqual({ routed: true });
  expect(await api.take('q')).toEqual([
    {
      exchange: '',
      routing_key: 'q',
      redelivered: false,
      message_count: 0,
      properties,
      payload: 'héllo',
      payload_bytes: 6,
      payload_encoding: 'string',
    },
  ]);
});

it('exchanges bytes with an AMQP client', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  const message = { routing_key: 'q', properties: { headers: { n: 7 } }, payload: '/wA=', payload_encoding: 'base64' };
  await api.post('/exchanges/~/amq.default/publish', message);
  expect(await channel.get('q', { noAck: true })).toMatchObject({
    content: Buffer.from([255, 0]),
    properties: { headers: { n: 7 } },
  });
  channel.sendToQueue('q', Buffer.from([255, 1]));
  await channel.waitForConfirms();
  expect(await api.take('q')).toMatchObject([{ payload: '/wE=', payload_encoding: 'base64' }]);
});

it('says when a message was not routed, or was rejected', async () => {
  expect((await api.publish('amq.direct', 'nowhere', 'x')).body).toEqual({ routed: false });
  expect((await api.publish('missing', 'k', 'x')).status).toBe(old ? 400 : 404);
  await api.queue('full', { 'x-max-length': 0, 'x-overflow': 'reject-publish' });
  expect((await api.publish('', 'full', 'x')).status).toBe(400);
});

it('refuses a publish that is incomplete or claims another user', async () => {
  const incomplete = await api.post('/exchanges/~/amq.default/publish', { routing_key: 'q' });
  expect(incomplete).toMatchObject({ status: 400, body: { reason: expect.stringContaining('{key_missing,payload}') } });
  const forged = await api.publish('', 'q', 'x', { user_id: 'other' });
  expect(forged).toMatchObject({ status: 400, body: { reason: expect.stringContaining('user_id property') } });
  expect(await api.take('q')).toEqual([]);
});

it.each(['ack_requeue_true', 'reject_requeue_true'])('puts messages back in order with %s', async (ackmode) => {
  for (const payload of ['1', '2', '3']) await api.publish('', 'q', payload);
  expect(await api.take('q', { ackmode, count: '2' })).toMatchObject([
    { payload: '1', message_count: 2 },
    { payload: '2', message_count: 1 },
  ]);
  expect((await api.take('q')).map((message) => [message.payload, message.redelivered])).toEqual([
    ['1', true],
    ['2', true],
    ['3', false],
  ]);
});

it('dead-letters with reject_requeue_false', async () => {
  await api.queue('source', { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'q' });
  await api.publish('', 'source', 'x');
  await api.take('source', { ackmode: 'reject_requeue_false' });
  await expect
    .poll(() => api.take('q'))
    .toMatchObject([{ properties: { headers: { 'x-death': [{ reason: 'rejected', count: 1, queue: 'source' }] } } }]);
});

it('truncates a payload and still gives its whole size', async () => {
  await api.publish('', 'q', 'hello');
  expect(await api.take('q', { encoding: 'base64', truncate: 1 })).toMatchObject([
    { payload: 'aA==', payload_bytes: 5 },
  ]);
});

it.skipIf(old)('takes nothing when the request is wrong', async () => {
  await api.publish('', 'q', 'x');
  expect(await api.take('q', { ackmode: 'odd' })).toMatchObject({ error: 'bad_request' });
  expect(await api.take('q', { encoding: 'odd' })).toMatchObject({ error: 'bad_request' });
  expect(await api.take('missing')).toEqual({ error: 'not_found', reason: 'queue_not_found' });
  expect(await api.take('q')).toHaveLength(1);
});
