import { beforeEach, expect, test } from 'vitest';
import { ImmediateRequeueAmqpError, Queue } from '#client';
import { rabbitmqVersion } from '../../support/target.js';
import { useApi } from '../http/api.js';
import { connect, fail, gate, range } from './setup.js';

const api = useApi();

beforeEach(async () => {
  await api.put('/policies/~/limit', { pattern: '.*', 'apply-to': 'queues', definition: { 'delivery-limit': 5 } });
});

/** Another client declares the queue, so the listener knows nothing of it. */
async function foreignQueue(type: string, messages: number) {
  const client = connect(api.amqpUrl);
  await api.queue('work', { 'x-queue-type': type });
  await Promise.all(range(messages).map((n) => client.template.convertAndSend('work', n)));
  return client;
}

/** Handles one message, and stops with the listener's whole prefetch in hand. */
async function runBriefly(handled: number[], options) {
  const { listen, factory } = connect(api.amqpUrl);
  const [called, stopping] = [gate(), gate()];
  const invoke = (n) => [called.open(), stopping.passed.then(() => void handled.push(n))][1];
  const listener = await listen('work', invoke, options);
  await called.passed;
  await Promise.all([listener.stop(), stopping.open()]);
  await factory.close();
}

test.each([{}, { prefetch: 250 }])(
  'loses and parks nothing in 24 clean restarts (%j)',
  async (options) => {
    const { admin, listen } = await foreignQueue('quorum', 300);
    const handled = [];
    for (const _ of range(24)) await runBriefly(handled, options);
    await listen('work', (n) => void handled.push(n));
    await expect.poll(() => handled.toSorted((a, b) => a - b)).toEqual(range(300));
    expect(await admin.listParked('work')).toEqual([]);
  },
  120_000,
);

test('parks nothing in 8 clean restarts when the queue is too full to take a copy', async () => {
  const { admin, listen } = await foreignQueue('quorum', 60);
  const definition = { 'delivery-limit': 5, 'max-length': 5, overflow: 'reject-publish' };
  await api.put('/policies/~/limit', { pattern: '^work$', 'apply-to': 'queues', definition });
  const handled = [];
  for (const _ of range(8)) await runBriefly(handled, { prefetch: 5 });
  await listen('work', (n) => void handled.push(n));
  await expect.poll(() => handled.toSorted((a, b) => a - b)).toEqual(range(60));
  expect(await admin.listParked('work')).toEqual([]);
}, 120_000);

test.each([
  ['quorum', 1],
  ['classic', 3],
])('keeps the order on a %s queue through %i clean restarts, and leaves no marker', async (type, restarts) => {
  const { listen } = await foreignQueue(type, 100);
  const handled = [];
  for (const _ of range(restarts)) await runBriefly(handled, { prefetch: 50 });
  await listen('work', (n) => void handled.push(n));
  await expect.poll(() => handled).toEqual(range(100));
  await expect.poll(() => api.names('/queues/~')).toEqual(['work']);
});

test('shows a renewed message as it was sent', async () => {
  const { template, listen } = await foreignQueue('quorum', 0);
  await api.post('/bindings/~/e/amq.topic/q/work', { routing_key: '#' });
  const sent = { headers: { big: 2n ** 60n, CC: ['other'] }, messageId: 'id', priority: 3, expiration: 600_000 };
  await template.convertAndSend('amq.topic', 'the.key', 'text', sent);
  const seen = [];
  const invoke = ({ properties }) => {
    const { 'x-delivery-count': _, ...headers } = properties.headers;
    if (seen.push({ ...properties, headers, deliveryTag: 0, redelivered: false }) < 4)
      throw new ImmediateRequeueAmqpError();
  };
  await listen('work', { parameters: ['message'], invoke });
  await expect.poll(() => seen.length).toBe(4);
  expect(seen[0]).toMatchObject({ receivedExchange: 'amq.topic', receivedRoutingKey: 'the.key', messageId: 'id' });
  expect(seen).toEqual(Array(4).fill(seen[0]));
});

test('parks a message that is put back for ever, and handles those behind it', async () => {
  const { listen, holds, admin } = await foreignQueue('quorum', 5);
  const handled = [];
  await listen('work', (n) => (n === 0 ? Promise.reject(new ImmediateRequeueAmqpError()) : void handled.push(n)));
  await holds('work.parked', 1);
  expect(handled).toEqual([1, 2, 3, 4]);
  expect(await admin.listParked('work')).toMatchObject([{ error: 'The handler put the message back' }]);
});

test('handles the messages behind one that is put back for ever on a classic queue', async () => {
  const { listen, holds } = await foreignQueue('classic', 5);
  const handled = [];
  const listener = await listen('work', (n) =>
    n === 0 ? Promise.reject(new ImmediateRequeueAmqpError()) : void handled.push(n),
  );
  await expect.poll(() => handled).toEqual([1, 2, 3, 4]);
  await listener.stop();
  await holds('work', 1);
});

test('keeps a message that is received in 25 transactions that roll back', async () => {
  const { template } = await foreignQueue('quorum', 1);
  for (const _ of range(25)) {
    const attempt = template.transaction(async () =>
      fail(`no ${await template.receiveAndConvert('work', { timeout: 5000 })}`),
    );
    await expect(attempt).rejects.toThrow('no 0');
  }
  expect(await template.receiveAndConvert('work', { timeout: 5000 })).toBe(0);
});

test.each([
  ['a dead-letter queue', {}],
  ['a full dead-letter queue', { maxLength: 5, overflow: 'reject-publish' }],
  ['a parking queue', undefined],
])(
  'lists %s of the quorum type 25 times, unchanged and in order, and then replays it',
  async (_, dead) => {
    const { admin, template, listen, holds, events } = connect(api.amqpUrl);
    if (dead) await admin.declare(new Queue('dead', { quorum: true, ...dead }));
    await admin.declare(
      new Queue('work', { quorum: true, ...(dead && { deadLetterExchange: '', deadLetterRoutingKey: 'dead' }) }),
    );
    await api.post('/bindings/~/e/amq.topic/q/work', { routing_key: '#' });
    const listener = await listen('work', fail, { retry: { maxAttempts: 1 } });
    for (const n of range(5)) await template.convertAndSend('amq.topic', `key.${n}`, n);
    await expect.poll(() => events.parked.length).toBe(5);
    await listener.stop();

    const from = dead && 'dead';
    const list = async (limit) =>
      (await admin.listParked('work', { from, limit })).map(({ message: { body, properties }, ...rest }) => ({
        ...{ ...rest, body: String(body) },
        ...{ headers: properties.headers, messageId: properties.messageId },
      }));
    const first = await list(5);
    expect(first).toMatchObject(
      range(5).map((n) => ({ queue: 'work', exchange: 'amq.topic', routingKey: `key.${n}` })),
    );
    for (const round of range(24)) expect(await list(1 + (round % 5))).toEqual(first.slice(0, 1 + (round % 5)));
    expect(await admin.replayParked('work', { from, filter: ({ routingKey }) => routingKey !== 'key.2' })).toBe(4);
    await holds('work', 4);
    expect(await list(5)).toEqual([first[2]]);
  },
  120_000,
);

test('refuses to list a quorum queue for a user who could not put its messages back', async () => {
  const { holds } = await foreignQueue('quorum', 1);
  const { username } = await api.user('', { configure: '.*', write: '^$', read: '.*' });
  const { admin } = connect(
    Object.assign(new URL(api.amqpUrl), { username, password: encodeURIComponent('pä:ss') }).href,
  );
  for (const _ of range(7)) {
    await expect(admin.listParked('other', { from: 'work' })).rejects.toMatchObject({ code: 'UNSAFE_TO_READ' });
  }
  await holds('work', 1);
});

test.each(['quorum', 'classic'])("parks from another client's %s queue in one of the same type", async (type) => {
  const { listen, holds } = await foreignQueue(type, 1);
  await listen('work', fail, { retry: { maxAttempts: 1 } });
  await holds('work.parked', 1);
  expect((await api.read('/queues/~/work.parked')).type).toBe(type);
});

test.skipIf(rabbitmqVersion?.startsWith('3.'))(
  "parks in a quorum queue where that is the vhost's default type",
  async () => {
    await api.put('/vhosts/~', { default_queue_type: 'quorum' });
    const { admin, template, listen, holds } = connect(api.amqpUrl);
    await admin.declare(new Queue('work'));
    await listen('work', fail, { retry: { maxAttempts: 1 } });
    await template.convertAndSend('work', 1);
    await holds('work.parked', 1);
    expect((await api.read('/queues/~')).map(({ type }) => type)).toEqual(['quorum', 'quorum']);
  },
);

test('makes no duplicates in listing and replaying hundreds from a quorum queue', async () => {
  const { admin, listen, holds } = await foreignQueue('quorum', 300);
  const listener = await listen('work', fail, { retry: { maxAttempts: 1 } });
  await holds('work.parked', 300);
  await listener.stop();
  for (const _ of range(2)) expect(await admin.listParked('work', { limit: 1000 })).toHaveLength(300);
  expect(await admin.replayParked('work', { filter: ({ message }) => Number(message.body) % 2 === 0 })).toBe(150);
  const left = await admin.listParked('work', { limit: 1000 });
  expect(left.map(({ message }) => Number(message.body) % 2)).toEqual(Array(150).fill(1));
  await holds('work', 150);
});

test('repeats nothing after a clean stop during which many handlers finish out of order', async () => {
  const { listen, template } = await foreignQueue('quorum', 200);
  const gates = range(200).map(gate);
  let calls = 0;
  const listener = await listen('work', (n) => [calls++, gates[n].passed][1], { concurrency: 200 });
  await expect.poll(() => calls).toBe(200);
  const stopped = listener.stop();
  for (const { open } of gates.toReversed()) await Promise.all([open(), new Promise(setImmediate)]);
  await stopped;
  await template.convertAndSend('work', 'last');
  expect(await template.receiveAndConvert('work', { timeout: 5000 })).toBe('last');
});
