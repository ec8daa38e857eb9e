import { once } from 'node:events';
import { expect, it } from 'vitest';
import { useApi } from './api.js';

const api = useApi();
const rate = { rate: expect.any(Number) };
// RabbitMQ gathers its statistics every five seconds.
const slowly = { timeout: 25_000, interval: 200 };

it('reports a working client on its connection, channel, consumer, queue and exchange', async () => {
  const connection = await api.connect({ clientProperties: { connection_name: 'billing' } });
  const channel = await connection.createConfirmChannel();
  await api.queue('q');
  await channel.bindQueue('q', 'amq.fanout', '');
  await channel.prefetch(2);
  await channel.consume('q', (message) => message!.fields.deliveryTag === 1 && channel.ack(message!), {
    consumerTag: 'worker',
  });
  for (let n = 0; n < 5; n++) channel.publish('amq.fanout', '', Buffer.from('abc'));

  const consumer = { consumer_tag: 'worker', prefetch_count: 2, ack_required: true, queue: { name: 'q' } };
  await expect
    .poll(() => api.read('/queues/~/q?lengths_age=20&lengths_incr=5'), slowly)
    .toMatchObject({
      messages: 4,
      messages_ready: 2,
      messages_unacknowledged: 2,
      message_bytes: 12,
      messages_details: { ...rate, samples: expect.arrayContaining([{ sample: 4, timestamp: expect.any(Number) }]) },
      consumers: 1,
      consumer_details: [consumer],
      message_stats: { publish: 5, publish_details: rate, deliver: 3, deliver_get: 3, ack: 1 },
    });
  await expect
    .poll(() => api.read('/exchanges/~/amq.fanout'), slowly)
    .toMatchObject({ message_stats: { publish_in: 5, publish_out: 5 } });
  await expect
    .poll(() => api.read('/vhosts/~/channels'), slowly)
    .toMatchObject([{ number: 1, confirm: true, prefetch_count: 2, messages_unacknowledged: 2, consumer_count: 1 }]);
  await expect
    .poll(() => api.read('/vhosts/~/connections'), slowly)
    .toMatchObject([
      {
        user: api.username,
        protocol: 'AMQP 0-9-1',
        state: 'running',
        channels: 1,
        client_properties: { connection_name: 'billing' },
        recv_oct_details: rate,
      },
    ]);
  expect(await api.read('/consumers/~')).toMatchObject([consumer]);

  const [{ name }] = await api.read('/vhosts/~/connections');
  const path = `/connections/${encodeURIComponent(name)}`;
  expect(await api.read(`${path}/channels`)).toMatchObject([{ name: `${name} (1)`, connection_details: { name } }]);
  expect(await api.read(`/channels/${encodeURIComponent(`${name} (1)`)}`)).toMatchObject({
    consumer_details: [consumer],
  });
  const stranger = await api.user('management', { configure: '', write: '', read: '' });
  expect(await stranger.read('/connections')).toEqual([]);
  expect((await stranger.delete(path)).status).toBe(401);

  const closed = once(connection, 'close');
  expect((await api.delete(path)).status).toBe(204);
  expect(String(await closed)).toContain('CONNECTION_FORCED - Closed via management plugin');
}, 60_000);

it('gives an overview', async () => {
  expect(await api.read('/overview')).toMatchObject({
    rabbitmq_version: expect.stringMatching(/^\d+\.\d+/),
    cluster_name: expect.any(String),
    node: expect.any(String),
    object_totals: { queues: expect.any(Number), exchanges: expect.any(Number), connections: expect.any(Number) },
    exchange_types: expect.arrayContaining([expect.objectContaining({ name: 'topic' })]),
    listeners: expect.arrayContaining([expect.objectContaining({ protocol: 'amqp' })]),
  });
  expect(await api.read('/nodes')).toMatchObject([{ running: true }]);
});

it.each(['alarms', 'local-alarms', 'virtual-hosts', 'node-is-quorum-critical', 'protocol-listener/amqp'])(
  'passes the health check %s',
  // A vhost that another file is just making or deleting counts as down.
  (check) =>
    expect
      .poll(() => api.get(`/health/checks/${check}`), { interval: 100 })
      .toMatchObject({ status: 200, body: { status: 'ok' } }),
);

it('fails the health check of a port that nothing listens on', async () => {
  expect(await api.get('/health/checks/port-listener/1')).toMatchObject({
    status: 503,
    body: { status: 'failed', missing: 1 },
  });
  expect(await api.read('/aliveness-test/~')).toEqual({ status: 'ok' });
});

it('answers an unknown path with 404 and a wrong method with 405', async () => {
  expect((await api.get('/no-such-thing')).status).toBe(404);
  expect((await api.post('/whoami')).status).toBe(405);
});
