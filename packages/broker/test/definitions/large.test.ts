import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { openChannel } from '../store/brokers.js';
import { startManaged } from './support.js';

const COUNT = 5000;
const queues = Array.from({ length: COUNT }, (_, index) => ({ name: `q${index}` }));

/** Resolves in the first turn of the event loop in which the import has declared something. */
async function underWay({ model }) {
  while (model.vhosts.get('/').queues.size === 0) await new Promise(setImmediate);
  return model.vhosts.get('/');
}

test('45 MB are refused before they are sent', async () => {
  const { api } = await startManaged();
  const headers = { authorization: api.authorization, 'content-length': 45e6 };
  const upload = request(api.url('/definitions'), { method: 'POST', headers }).on('error', () => {});
  upload.flushHeaders();
  expect((await once(upload, 'response'))[0].statusCode).toBe(413);
  upload.destroy();
});

test('more objects than the heap holds are refused', async () => {
  const { api } = await startManaged();
  const { status, body } = await api.post('/definitions', { vhosts: Array(1_000_000).fill(0) });
  expect([status, body.reason]).toEqual([413, expect.stringContaining('--max-old-space-size')]);
});

test('a large import lets other work in, and outlives what that deletes', async () => {
  const { broker, api, warnings } = await startManaged();
  const bindings = [{ source: 'amq.direct', destination: 'q0', destination_type: 'queue' }];
  const importing = api.post('/definitions', { queues, bindings });
  const vhost = await underWay(broker);
  expect(vhost.queues.size).toBeLessThan(COUNT);
  vhost.deleteQueue(vhost.queue('q0'));
  expect((await importing).status).toBe(204);
  expect(vhost.queues.size).toBe(COUNT - 1);
  expect(warnings).toEqual([expect.stringContaining('bindings[0]: left out, since the broker changed meanwhile')]);
});

test('an import ends with its broker', async () => {
  const { broker, api } = await startManaged();
  const importing = api.post('/definitions', { queues }).catch(() => undefined);
  const vhost = await underWay(broker);
  const { size } = vhost.queues;
  await broker.close();
  expect((await importing)?.status).not.toBe(204);
  expect(vhost.queues.size).toBe(size);
});

test('a queue that has messages gets its policy only once all else is imported', async () => {
  const { broker, api } = await startManaged({ definitions: { queues: [{ name: 'spared' }, { name: 'limited' }] } });
  const { channel } = await openChannel(broker.url);
  for (const queue of ['spared', 'spared', 'limited', 'limited']) channel.sendToQueue(queue, Buffer.from('m'));
  await channel.waitForConfirms();
  await api.post('/definitions', {
    policies: [
      { name: 'all', pattern: '^(spared|limited)$', definition: { 'max-length': 1, 'dead-letter-exchange': 'dlx' } },
      ...queues.map(({ name }) => ({ name, pattern: '^$', 'apply-to': 'streams', definition: { expires: 1 } })),
      { name: 'spare', pattern: '^spared$', priority: 1, definition: { 'max-length': 9 } },
    ],
    exchanges: [{ name: 'dlx', type: 'fanout' }],
    queues: [{ name: 'dead' }],
    bindings: [{ source: 'dlx', destination: 'dead', destination_type: 'queue' }],
  });
  const depths = await Promise.all(['spared', 'limited', 'dead'].map((name) => channel.checkQueue(name)));
  expect(depths.map(({ messageCount }) => messageCount)).toEqual([2, 1, 1]);
});

test('imports take turns, also after one is refused', async () => {
  const { broker, api } = await startManaged();
  expect((await api.post('/definitions', { queues: [{}] })).status).toBe(400);
  const first = api.post('/definitions', { queues });
  await underWay(broker);
  const bindings = [{ source: 'amq.direct', destination: `q${COUNT - 1}`, destination_type: 'queue' }];
  const answers = await Promise.all([first, api.post('/definitions', { bindings })]);
  expect(answers.map(({ status }) => status)).toEqual([204, 204]);
});
