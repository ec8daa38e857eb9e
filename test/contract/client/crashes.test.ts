import { expect, test } from 'vitest';
import { Queue } from '#client';
import { startWorker } from '../../support/worker.js';
import { useApi } from '../http/api.js';
import { connect, range } from './setup.js';

const api = useApi();
const PATIENCE = 120_000;

async function backlog(messages: number, quorum: boolean) {
  const client = connect(api.amqpUrl);
  await api.put('/policies/~/limit', { pattern: '.*', 'apply-to': 'queues', definition: { 'delivery-limit': 5 } });
  await client.admin.declare(new Queue('work', { quorum }));
  await Promise.all(range(messages).map((n) => client.template.convertAndSend('work', n)));
  return client;
}

test.each([
  [30, 23],
  [0, 8],
])(
  'loses and parks nothing when the process exits %i ms after its listener starts, %i times, under a delivery limit of 5',
  async (lifetime, runs) => {
    const { admin, listen } = await backlog(300, true);
    const handled = new Set();
    const afterStart = lifetime === 0 ? 'process.exit(1)' : `setTimeout(() => process.exit(1), ${lifetime})`;
    for (const _ of range(runs)) {
      const worker = startWorker(api.amqpUrl, 'work', { handler: '(n) => sleep(10).then(() => say(n))', afterStart });
      await worker.ended;
      for (const line of worker.lines()) handled.add(Number(line));
    }
    await listen('work', (n) => void handled.add(n));
    const fates = async () => ({
      unhandled: range(300).filter((n) => !handled.has(n)),
      parked: await admin.listParked('work'),
    });
    await expect.poll(fates, { timeout: 60_000, interval: 250 }).toEqual({ unhandled: [], parked: [] });
  },
  PATIENCE,
);

/** Restarts a worker that the message 3 kills, until that is parked and the others are handled. */
async function outliveKiller({ count }, url: string, options = {}) {
  const calls: number[] = [];
  const handler = `(given) => { for (const n of [given].flat()) n === 3 ? process.kill(process.pid, 'SIGKILL') : say(n) }`;
  for (let crashes = 0; crashes <= 10; crashes++) {
    const worker = startWorker(url, 'work', { handler, ...options });
    const all = () => [...calls, ...worker.lines().map(Number)];
    const isCalm = async () => !(await api.names('/queues/~')).some((name) => name.includes('.redelivered.'));
    const isOver = async () =>
      worker.hasEnded || (new Set(all()).size === 299 && (await count('work.parked')) === 1 && (await isCalm()));
    await expect.poll(isOver, { timeout: 60_000, interval: 50 }).toBe(true);
    if (!worker.hasEnded) return worker.stop().then(() => ({ crashes, order: [...new Set(all())] }));
    calls.push(...worker.lines().map(Number));
  }
  throw new Error('It crashes for ever');
}

const KILLER_ALONE = [{ error: expect.stringMatching(/process died 3 times/), message: { body: Buffer.from('3') } }];

test.each([
  ['classic', {}],
  ['quorum', {}],
  ['classic', { batch: { size: 10 }, concurrency: 2 }],
])(
  'parks the message that kills the process, and no other, within 6 crashes (%s, %j)',
  async (type, listener) => {
    const client = await backlog(300, type === 'quorum');
    const { crashes, order } = await outliveKiller(client, api.amqpUrl, { listener });
    expect(crashes).toBeLessThanOrEqual(6);
    expect(await client.admin.listParked('work')).toMatchObject(KILLER_ALONE);
    if (type === 'classic') expect(order).toEqual(range(300).filter((n) => n !== 3));
    const markers = type === 'quorum' ? [expect.stringMatching(/^work\.suspect\.\w+\.3$/)] : [];
    await expect.poll(() => api.names('/queues/~')).toEqual(['work', 'work.parked', ...markers]);
  },
  PATIENCE,
);

test.each([
  [
    'kills after its handler has returned, under manual acks',
    {
      handler: `(n, { ack }) => void setTimeout(() => { n === 3 ? process.kill(process.pid, 'SIGKILL') : say(n); ack() })`,
      parameters: ['payload', 'acknowledgment'],
      listener: { ackMode: 'manual' },
    },
  ],
  [
    'throws where nothing catches it, in a program that then closes in good order',
    {
      handler: '(n) => (n === 3 ? new Promise(() => setTimeout(() => null.field, 20)) : say(n))',
      afterStart: `process.on('uncaughtException', () => factory.close(50).then(() => process.exit(1)))`,
    },
  ],
])(
  'finds a message that %s',
  async (_, options) => {
    const client = await backlog(300, false);
    expect((await outliveKiller(client, api.amqpUrl, options)).crashes).toBeLessThanOrEqual(6);
    expect(await client.admin.listParked('work')).toMatchObject(KILLER_ALONE);
  },
  PATIENCE,
);

test(
  'finds that message for a user who may declare nothing',
  async () => {
    const client = await backlog(300, false);
    await client.admin.declare(new Queue('work.parked'));
    const { username } = await api.user('', { configure: '^$', write: '.*', read: '.*' });
    const url = Object.assign(new URL(api.amqpUrl), { username, password: encodeURIComponent('pä:ss') }).href;
    expect((await outliveKiller(client, url)).crashes).toBeLessThanOrEqual(6);
    expect(await client.admin.listParked('work')).toMatchObject(KILLER_ALONE);
  },
  PATIENCE,
);

test(
  'parks a message whose handler blocks the event loop past the heartbeat, and names the cause',
  async () => {
    const { admin, holds } = await backlog(3, false);
    const handler =
      '(n) => { if (n === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500); say(n) }';
    const worker = startWorker(api.amqpUrl, 'work', { handler, client: { heartbeat: 1000 } });
    await expect.poll(() => worker.log(), { timeout: 60_000 }).toMatch(/Parked message .*blocked the event loop/);
    await expect.poll(worker.lines).toContain('2');
    await worker.stop();
    expect(worker.lines().filter((line) => line === '1')).toHaveLength(2);
    expect(await admin.listParked('work')).toMatchObject([{ message: { body: Buffer.from('1') } }]);
    await holds('work', 0);
  },
  PATIENCE,
);
