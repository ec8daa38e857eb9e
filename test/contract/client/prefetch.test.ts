import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Queue } from '#client';
import { rabbitmqVersion, unique, useTarget } from '../../support/target.js';
import { startWorker } from '../../support/worker.js';
import { connect, foreignChannel, gate, range } from './setup.js';

const target = useTarget();

/** A clock that only the test moves. Nothing that these tests wait for is scheduled on it. */
function manualClock() {
  const clock = { time: 0, now: () => clock.time, schedule: () => () => {} };
  return clock;
}

async function filled(client, messages: number, options = {}, isForeign = false) {
  const queue = new Queue(unique('q'), options);
  await (isForeign ? connect(target.url) : client).admin.declare(queue);
  await Promise.all(range(messages).map((n) => client.template.convertAndSend(queue.name, n)));
  return queue.name;
}

test.each([
  ['its own', {}, false],
  ["another client's quorum", { quorum: true }, true],
  ["another client's auto-delete", { autoDelete: true }, true],
])('grows to 250 for a quick handler on %s queue, in order and with no redelivery', async (_, options, isForeign) => {
  const client = connect(target.url, { clock: manualClock() });
  const name = await filled(client, 2000, options, isForeign);
  const [seen, stuck] = [[], gate()];
  const invoke = (n, { properties }) =>
    seen.push(properties.redelivered ? -1 : n) === 1500 ? stuck.passed : undefined;
  await client.listen(name, { parameters: ['payload', 'message'], invoke });
  await expect.poll(() => client.admin.getQueueInfo(name)).toMatchObject({ messageCount: 251, consumerCount: 1 });
  stuck.open();
  await expect.poll(() => seen).toEqual(range(2000));
});

test('shares a backlog evenly between instances whose handlers are slow', async () => {
  const clients = range(3).map(() => connect(target.url));
  const name = await filled(clients[0], 18);
  const counts = [0, 0, 0];
  for (const [index, { listen }] of clients.entries())
    await listen(name, () => sleep(250).then(() => void counts[index]++));
  await expect.poll(() => counts[0] + counts[1] + counts[2]).toBe(18);
  expect(Math.min(...counts)).toBeGreaterThanOrEqual(4);
});

test.each([false, true])(
  'hands back what it has taken when its handler turns slow, and keeps the order (quorum: %s)',
  async (quorum) => {
    const clock = manualClock();
    const client = connect(target.url, { clock });
    const name = await filled(client, 1000, { quorum });
    const [seen, stuck] = [[], gate()];
    await client.listen(name, (n) => (seen.push(n) === 600 ? stuck.passed : undefined));
    await client.holds(name, 151);
    clock.time += 60_000;
    // RabbitMQ 3 would put them at the back of a quorum queue, so there the listener keeps them.
    await client.holds(name, quorum && rabbitmqVersion?.startsWith('3.') ? 151 : 399);
    stuck.open();
    await expect.poll(() => seen).toEqual(range(1000));
  },
);

test.each([
  ['its own', false, false],
  ["another client's", true, false],
  ["another client's quorum", true, true],
])('stays the single active consumer of %s queue', async (_, isForeign, quorum) => {
  const [first, second] = [connect(target.url), connect(target.url)];
  const name = await filled(first, 0, { singleActiveConsumer: true, quorum }, isForeign);
  const seen = [];
  await first.listen(name, (n) => void seen.push(n));
  await second.listen(name, () => void seen.push('standby'));
  await Promise.all(range(90).map((n) => first.template.convertAndSend(name, n)));
  await expect.poll(() => seen).toEqual(range(90));
});

test('keeps an exclusive consumer as it grows', async () => {
  const client = connect(target.url);
  const [name, seen] = [await filled(client, 500), []];
  const listener = await client.listen(name, (n) => void seen.push(n), { exclusive: true });
  await expect.poll(() => seen).toEqual(range(500));
  expect(listener.status.state).toBe('running');
  await expect(client.listen(name, () => {})).rejects.toMatchObject({ code: 'ACCESS_REFUSED' });
});

test.each([false, true])(
  'lets a handler gather 200 messages before it acknowledges any (foreign: %s)',
  async (isForeign) => {
    const client = connect(target.url);
    const [name, held] = [await filled(client, 200, {}, isForeign), []];
    await client.listen(
      name,
      { parameters: ['acknowledgment'], invoke: (it) => void held.push(it) },
      { ackMode: 'manual' },
    );
    await expect.poll(() => held.length).toBe(200);
  },
);

test('fills a large concurrency at once', async () => {
  const client = connect(target.url);
  const [name, { open, passed }] = [await filled(client, 400, {}, true), gate()];
  let running = 0;
  await client.listen(name, () => ++running && passed, { concurrency: 300 });
  await expect.poll(() => running).toBe(300);
  open();
});

test.each([0, 1000])(
  'stays under 400 MiB while 80 messages of 10 MB wait, after %i small ones',
  async (small) => {
    const client = connect(target.url);
    const name = await filled(client, small);
    const channel = await foreignChannel(target.url);
    const body = Buffer.alloc(10_000_000);
    for (const _ of range(80)) await channel.waitForConfirms().then(() => channel.sendToQueue(name, body));
    await channel.waitForConfirms();
    const worker = startWorker(target.url, name, {
      handler: '(it) => it.length && sleep(30).then(() => say(process.memoryUsage.rss() / 2 ** 20))',
      listener: { concurrency: 2 },
    });
    await expect.poll(() => worker.lines().length, { timeout: 100_000 }).toBe(80);
    expect(Math.max(...worker.lines().map(Number))).toBeLessThan(400);
    await worker.stop();
  },
  120_000,
);

test('shows a listener that makes no progress as stalled, until it does', async () => {
  const clock = manualClock();
  const client = connect(target.url, { clock });
  const [name, called, stuck] = [await filled(client, 2), gate(), gate()];
  const listener = await client.listen(name, () => [called.open(), stuck.passed][1]);
  await called.passed;
  clock.time += 299_000;
  expect(listener.status.state).toBe('running');
  clock.time += 1000;
  expect(listener.status).toMatchObject({
    state: 'stalled',
    reason: expect.stringMatching(/no handler has finished for 300 s/),
  });
  stuck.open();
  await expect.poll(() => listener.status.state).toBe('running');
});
