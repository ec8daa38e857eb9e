import { expect, test } from 'vitest';
import type { Access } from '../../src/access/index.js';
import { toTable } from '../../src/model/fields.js';
import { startManaged } from '../definitions/support.js';
import { startBroker as startStomp } from '../stomp/support.js';
import { openChannel } from '../store/brokers.js';
import { scratchDirectory } from '../store/support.js';

// RabbitMQ takes most of these, and then cannot write the frames that would carry them.
const LONG = 'é'.repeat(128);
const TOO_LONG = { status: 400, body: { reason: expect.stringContaining('255 bytes') } };

test.each(['dead-letter-routing-key', 'dead-letter-exchange', 'alternate-exchange'])(
  'a %s of over 255 bytes is refused in a policy and as an argument',
  async (key) => {
    const { broker, api } = await startManaged();
    const policy = { name: 'p', pattern: '', definition: { [key]: LONG } };
    expect(await api.put('/policies/~/p', policy)).toMatchObject(TOO_LONG);
    expect(await api.post('/definitions', { policies: [policy] })).toMatchObject(TOO_LONG);

    const kind = key === 'alternate-exchange' ? 'exchanges' : 'queues';
    const args = kind === 'queues' ? { 'x-dead-letter-exchange': '', [`x-${key}`]: LONG } : { [key]: LONG };
    const object = { name: 'a', type: kind === 'queues' ? 'classic' : 'direct', arguments: args };
    expect(await api.put(`/${kind}/~/a`, object)).toMatchObject(TOO_LONG);
    expect(await api.post('/definitions', { [kind]: [object] })).toMatchObject(TOO_LONG);
    const { channel } = await openChannel(broker.url);
    const declaring =
      kind === 'queues' ? channel.assertQueue('a', object) : channel.assertExchange('a', 'direct', object);
    await expect(declaring).rejects.toThrow(/406.*longer than 255 bytes/);

    expect((await api.put('/policies/~/p', { ...policy, definition: { [key]: 'k'.repeat(255) } })).status).toBe(201);
  },
);

test('names, keys and properties of over 255 bytes are refused over HTTP', async () => {
  const { api } = await startManaged();
  await api.queue('q');
  const answers = await Promise.all([
    ...['queues/~', 'exchanges/~', 'vhosts'].map((kind) => api.put(`/${kind}/${LONG}`)),
    api.post('/bindings/~/e/amq.direct/q/q', { routing_key: LONG }),
    api.queue('r', { [LONG]: 1 }),
    api.publish('', LONG, ''),
    api.publish('', 'q', '', { message_id: LONG }),
    api.publish('', 'q', '', { headers: { nested: { [LONG]: 1 } } }),
  ]);
  expect(answers).toMatchObject(answers.map(() => TOO_LONG));
});

test('a dead-letter routing key of over 255 bytes is refused over STOMP', async () => {
  const client = await (await startStomp()).connect('TCP');
  const headers = { destination: 'q', 'x-dead-letter-exchange': 'x', 'x-dead-letter-routing-key': LONG };
  expect((await client.refused('SEND', headers)).join()).toContain('longer than 255 bytes');
});

test('a parked message whose original key has over 255 bytes stays parked', async () => {
  const { api } = await startManaged();
  await Promise.all([api.queue('q'), api.queue('q.parked')]);
  await api.post('/bindings/~/e/amq.fanout/q/q');
  const headers = {
    'springhare-undelivered': true,
    'x-original-exchange': 'amq.fanout',
    'x-original-routingKey': LONG,
  };
  await api.publish('', 'q.parked', '', { headers });
  const { body } = await api.post('/springhare/parked/~/q.parked/replay', { all: true });
  expect(body).toEqual({ replayed: 0, failed: 1, reasons: [expect.stringContaining('longer than 255 bytes')] });
});

test('a data directory that holds such a key opens', async () => {
  const dataDir = scratchDirectory();
  const { broker } = await startManaged({ dataDir });
  const policy = { vhost: '/', name: 'p', pattern: '', applyTo: 'all', priority: 0 };
  (broker.model.access as Access).policies.put({ ...policy, definition: { 'dead-letter-routing-key': LONG } });
  const args = toTable({ 'x-dead-letter-exchange': LONG });
  broker.model.vhosts.get('/')!.declareQueue({ name: 'q', durable: true, autoDelete: false, arguments: args });
  await broker.close();
  expect(await (await startManaged({ dataDir })).api.read('/queues/~/q')).toMatchObject({ policy: 'p' });
});
