// test/rabbitmq/client-stuck-listeners.test.ts runs this file on RabbitMQ.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BatchingRabbitTemplate, Queue } from '#client';
import { connect, fail, outcomeOf, proxyTo, range } from '../contract/client/setup.js';
import { unique } from '../support/target.js';
import { useOwnBroker } from './own-broker.js';

const broker = useOwnBroker();
const PATIENCE = { timeout: 60_000 };
const never = () => new Promise(() => {});

/** Another client declares the queue, so the listener cannot know its ack timeout. */
async function backlog(messages: number, options = {}) {
  const [owner, client] = [connect(broker.url), connect(broker.url)];
  const name = await owner.admin.declareQueue(new Queue(unique('q'), { consumerTimeout: 1000, ...options }));
  await Promise.all(range(messages).map((n) => owner.template.convertAndSend(name, n)));
  return { ...client, name };
}

describe.each([false, true])('with an ack timeout of a second (quorum: %s)', (quorum) => {
  test('handles the others when a message hangs its handler, says so meanwhile, and parks it alone', async () => {
    const { listen, name, admin, events } = await backlog(200, { quorum });
    const handled = new Set();
    const listener = await listen(name, (n) => (n === 100 ? never() : void handled.add(n)));
    await expect
      .poll(() => listener.status)
      .toMatchObject({ state: 'stalled', reason: expect.stringMatching(/ack timeout/) });
    await expect.poll(() => [handled.size, events.parked.length], PATIENCE).toEqual([199, 1]);
    expect(await admin.listParked(name)).toMatchObject([
      { error: expect.stringMatching(/ack timeout of 1000 ms, twice/) },
    ]);
    await expect.poll(() => listener.status).toMatchObject({ state: 'running', active: 0 });
  });

  test('handles each message once when a handler takes a tenth of that', async () => {
    const { listen, name, logs } = await backlog(250, { quorum });
    const handled = [];
    await listen(name, (n) => sleep(100).then(() => void handled.push(n)), { concurrency: 10 });
    await expect.poll(() => handled.toSorted((a, b) => a - b), PATIENCE).toEqual(range(250));
    expect(logs.filter(({ level }) => level !== 'debug')).toEqual([]);
  });
});

test('handles a message again whose first call never settles', async () => {
  const { listen, name, events } = await backlog(200, { quorum: true });
  const handled = new Set();
  let calls = 0;
  await listen(name, (n) => (++calls === 1 ? never() : void handled.add(n)));
  await expect.poll(() => handled.size, PATIENCE).toBe(200);
  expect(events.parked).toEqual([]);
});

test('parks only the message that hangs a batch', async () => {
  const { listen, name, events } = await backlog(10);
  const handled = [];
  await listen(name, (batch) => (batch.includes(4) ? never() : void handled.push(...batch)), { batch: { size: 10 } });
  await expect
    .poll(() => [handled.length, events.parked.map(({ message }) => String(message.body))], PATIENCE)
    .toEqual([9, ['4']]);
});

test('parks a failing message after three attempts, although its waits outlast the ack timeout', async () => {
  const { listen, name, factory } = await backlog(1);
  let calls = 0;
  // The timeout may also strike while the last ack is on its way, and then the message comes once more.
  const callsUntilParked = new Promise((resolve) => factory.events.on('parked', () => resolve(calls)));
  await listen(name, () => ++calls && fail());
  expect(await callsUntilParked).toBe(3);
});

test('gets through a packed batch that takes longer than the ack timeout', async () => {
  const { listen, name, factory, events } = await backlog(0);
  const batching = new BatchingRabbitTemplate(factory);
  await Promise.all(range(30).map((n) => batching.convertAndSend(name, n)));
  const handled = new Set();
  await listen(name, (n) => sleep(80).then(() => void handled.add(n)));
  await expect.poll(() => handled.size, PATIENCE).toBe(30);
  expect(events.parked).toEqual([]);
});

test('frees the slot of a hung handler when the connection is lost', async () => {
  const proxy = await proxyTo(broker.url);
  const clock = { now: () => performance.now(), schedule: (_, task) => setImmediate(task) && (() => {}) };
  const { queue, template, listen } = connect(proxy.url, { clock });
  const [name, calls] = [await queue(), []];
  await listen(name, (n) => (calls.push(n) === 1 ? never() : undefined));
  await template.convertAndSend(name, 1);
  await expect.poll(() => calls).toEqual([1]);
  proxy.cut();
  await expect.poll(() => calls).toEqual([1, 1]);
});

test.each([{}, { prefetch: 2 }])(
  'drains a backlog under a memory alarm although messages fail (%j)',
  async (options) => {
    const { listen, name, template, events, holds, queue } = await backlog(1000, { consumerTimeout: undefined });
    const nudges = await queue();
    await broker.setMemoryAlarm(true);
    onTestFinished(async () => void (await broker.setMemoryAlarm(false)));
    await expect
      .poll(() => [outcomeOf(template.convertAndSend(nudges, 0)), events.blocked.length][1], { interval: 200 })
      .toBe(1);
    let handled = 0;
    const listener = await listen(name, (n) => (n % 3 === 0 ? fail() : void handled++), {
      retry: { maxAttempts: 1 },
      ...options,
    });
    await expect.poll(() => handled, PATIENCE).toBe(666);
    expect(listener.status).toMatchObject({ state: 'parking-failed', reason: expect.stringMatching(/low on memory/) });
    await broker.setMemoryAlarm(false);
    await holds(`${name}.parked`, 334);
  },
);

test('parks each of two hanging messages that look the same', async () => {
  const { listen, name, template, events } = await backlog(0);
  for (const _ of range(2)) await template.convertAndSend('', name, 'hang', { messageId: 'same' });
  await listen(name, never, { prefetch: 10, concurrency: 2 });
  await expect.poll(() => events.parked.length, PATIENCE).toBe(2);
});

test('keeps an anonymous queue and its messages through an ack timeout, until its listener stops', async () => {
  const { listen, admin, template } = connect(broker.url);
  const name = await admin.declareQueue(
    new Queue(unique('q'), { exclusive: true, autoDelete: true, consumerTimeout: 1000 }),
  );
  await Promise.all(range(10).map((n) => template.convertAndSend(name, n)));
  const handled = [];
  let calls = 0;
  const listener = await listen(name, (n) => (++calls === 1 ? never() : void handled.push(n)));
  await expect.poll(() => handled, PATIENCE).toEqual(range(10));
  await listener.stop();
  expect(await admin.getQueueInfo(name)).toBeNull();
});

test('keeps a message that cannot be parked from its delivery limit', async () => {
  const { listen, name, admin, template, logs, holds } = await backlog(1, { quorum: true, deliveryLimit: 2 });
  const full = await admin.declareQueue(new Queue(`${name}.parked`, { maxLength: 1, overflow: 'reject-publish' }));
  await template.convertAndSend(full, 'filler');
  const listener = await listen(name, fail, { retry: { maxAttempts: 1 } });
  let timeouts = 0;
  const timedOut = () => logs.splice(0).filter(({ message }) => /acknowledgement .* timed out/.test(message)).length;
  await expect.poll(() => (timeouts += timedOut()), PATIENCE).toBeGreaterThanOrEqual(3);
  await listener.stop();
  await holds(name, 1);
});

test('handles every message when the calls for all its queues together outlast the ack timeout', async () => {
  const { listen, admin, template, events } = connect(broker.url);
  const names = [];
  for (const _ of range(6)) names.push(await admin.declareQueue(new Queue(unique('q'), { consumerTimeout: 1000 })));
  await Promise.all(range(12).map((n) => template.convertAndSend(names[n % 6], n)));
  const handled = new Set();
  await listen(names, (n) => sleep(250).then(() => void handled.add(n)));
  await expect.poll(() => handled.size, PATIENCE).toBe(12);
  expect(events.parked).toEqual([]);
});
