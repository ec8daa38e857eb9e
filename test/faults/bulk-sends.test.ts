// test/rabbitmq/client-bulk-sends.test.ts runs this file on RabbitMQ.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BatchingRabbitTemplate } from '#client';
import { connect, outcomeOf, proxyTo, range } from '../contract/client/setup.js';
import { rabbitmqVersion, useTarget } from '../support/target.js';
import { methodFrame } from '../support/wire/index.js';

const target = useTarget();
const MiB = 2 ** 20;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
async function memory() {
  for (const _ of range(2)) {
    await new Promise(setImmediate);
    collect();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function throughProxy(options = {}) {
  const proxy = await proxyTo(target.url);
  const client = connect(proxy.url, options);
  const name = await client.queue();
  await client.template.convertAndSend(name, 'first');
  const outside = connect(target.url);
  return { ...client, proxy, name, arrived: async () => (await outside.count(name)) - 1 };
}

describe('the unconfirmed window', () => {
  test('100,000 sends at once through 20 cuts make under 10,000 extra copies', async () => {
    const { proxy, template, admin, name, arrived, events } = await throughProxy({ sendTimeout: 200_000 });
    let confirmed = 0;
    const count = () => ++confirmed % 4800 === 0 && proxy.cut();
    await Promise.all(range(100_000).map((n) => template.convertAndSend(name, n).then(count)));
    const extra = (await arrived()) - 100_000;
    console.log(`${extra} extra copies on ${rabbitmqVersion ?? 'the bundled broker'}`);
    await admin.deleteQueue(name);
    expect(events.lost.filter(({ role }) => role === 'publisher')).toHaveLength(20);
    expect(extra).toBeGreaterThanOrEqual(0);
    expect(extra).toBeLessThan(10_000);
  });

  test.each([
    { sends: 5000, bytes: 10, window: 400 },
    { sends: 40, bytes: MiB, window: 16 },
  ])('holds $window messages of $bytes bytes while no answer comes', async ({ sends, bytes, window }) => {
    const { proxy, template, name, arrived, factory } = await throughProxy();
    let asked = false;
    proxy.inspect = (chunk) => {
      asked ||= chunk.includes(methodFrame(1, 'basic.qos'));
      return true;
    };
    proxy.mute();
    for (const _ of range(sends)) void outcomeOf(template.convertAndSend(name, Buffer.alloc(bytes)));
    // The client asks whether the broker is there once the window has stalled.
    await expect.poll(() => asked).toBe(true);
    await expect.poll(arrived, { interval: 100 }).toBe(window);
    await factory.close(0);
    expect(await arrived()).toBe(window);
  });

  test('grows on a long link, and the wait for it makes no send time out', async () => {
    const { proxy, template, name } = await throughProxy({ sendTimeout: 1200 });
    // At the least size, these sends would take 15 round trips, and even as it grows they take longer than the timeout.
    proxy.latency = 300;
    proxy.cut();
    await expect.poll(() => outcomeOf(template.convertAndSend(name, 0))).toBe('resolved');
    let [written, confirmed, most] = [0, 0, 0];
    proxy.inspect = (chunk) => {
      written += chunk.toString('latin1').split('counted').length - 1;
      most = Math.max(most, written - confirmed);
      return true;
    };
    await Promise.all(range(6000).map(() => template.convertAndSend(name, 'counted').then(() => confirmed++)));
    expect(most).toBeGreaterThan(1000);
  });

  test('makes room beside sends that a live broker leaves unconfirmed', async () => {
    const { proxy, template, name, arrived } = await throughProxy();
    proxy.withhold = 'basic.ack';
    for (const n of range(1500)) void outcomeOf(template.convertAndSend(name, n));
    await expect.poll(arrived, { interval: 200 }).toBe(1500);
  });

  test('makes room while the unconfirmed sends time out one after another', async () => {
    const { proxy, template, name } = await throughProxy({ sendTimeout: 2000 });
    proxy.withhold = 'basic.ack';
    let [made, written, mostWaiting] = [0, 0, 0];
    proxy.inspect = (chunk) => {
      written += chunk.toString('latin1').split('counted').length - 1;
      return true;
    };
    // About 500 a second, so that the oldest send keeps changing while the window is full.
    const stream = setInterval(() => {
      mostWaiting = Math.max(mostWaiting, made - written);
      for (const _ of range(10)) void outcomeOf(template.convertAndSend(name, 'counted'));
      made += 10;
    }, 20);
    onTestFinished(() => clearInterval(stream));
    await expect.poll(() => made).toBeGreaterThan(2000);
    expect(mostWaiting).toBeLessThan(300);
  });
});

describe('while the broker is away', () => {
  /** Text of its own: `repeat` and `+` would share their parts. */
  const text = (length, letter = 'x') => Buffer.alloc(2 * length, letter, 'utf16le').toString('utf16le');
  const header = () => ({ headers: { large: Buffer.alloc(16_000, 'x').toString() } });
  const rows = () => range(200).map((id) => ({ id, name: `customer ${id}` }));
  const awaiting = { aroundSend: async (context, next) => void [await next(), context] };

  /** The memory that the sends took, once they had filled the limit. */
  async function fill({ proxy, factory }, sends, send) {
    proxy.goDown();
    const before = await memory();
    let refused = 0;
    const note = ({ code }) => code === 'SEND_BUFFER_FULL' && refused++;
    for (const n of range(sends)) send(n).catch(note);
    const taken = (await memory()) - before;
    await factory.close(0);
    expect(refused).toBeGreaterThan(0);
    return taken;
  }

  test('50,000 sends with a header of 16 KB each keep to maxPendingBytes', async () => {
    const client = await throughProxy();
    const taken = await fill(client, 50_000, () => client.template.convertAndSend('', client.name, 1, header()));
    console.log(`${Math.round(taken / MiB)} MiB`);
    expect(taken / (256 * MiB)).toBeCloseTo(1, 1);
  });

  test.each([
    ['nested headers', 3000, () => [1, { headers: { list: [{ bytes: Buffer.alloc(16_000) }] } }]],
    ['headers beyond Latin-1', 3000, () => [1, { headers: { large: text(8000, '€') } }]],
    ['large payloads', 5000, () => [rows(), {}]],
    ['payloads that an interceptor holds', 2000, () => [rows(), {}], [awaiting]],
  ])('sends with %s keep near it', async (_, sends, make: any, interceptors = []) => {
    const client = await throughProxy({ maxPendingBytes: 16 * MiB, interceptors });
    const taken = await fill(client, sends, () => client.template.convertAndSend('', client.name, ...make()));
    expect(taken).toBeLessThan(1.5 * 16 * MiB);
  });

  test.each([
    ['open batches', 3000, (n) => n, []],
    ['batches that an interceptor awaits', 3000, () => 0, [awaiting]],
  ])('%s keep near it', async (_, sends, keyOf, interceptors) => {
    const client = await throughProxy({ maxPendingBytes: 16 * MiB, interceptors });
    const batching = new BatchingRabbitTemplate(client.factory, { timeout: 60_000 });
    const taken = await fill(client, sends, (n) => batching.convertAndSend('', `key${keyOf(n)}`, 1, header()));
    expect(taken).toBeLessThan(1.5 * 16 * MiB);
  });

  test("a transaction's headers count", async () => {
    const { template, name } = await throughProxy({ maxPendingBytes: MiB });
    const work = () => Promise.all(range(100).map(() => template.convertAndSend('', name, 1, header())));
    expect(await outcomeOf(template.transaction(work))).toBe('SEND_BUFFER_FULL');
  });
});

test.each([[[]], [[{ aroundSend: (_, next) => next() }]]])(
  'batches give back the memory that they counted (%#)',
  async (interceptors) => {
    const { factory, name, arrived } = await throughProxy({ maxPendingBytes: 100_000, interceptors });
    const batching = new BatchingRabbitTemplate(factory);
    for (const _ of range(20)) await Promise.all(range(50).map((n) => batching.convertAndSend(name, n)));
    expect(await arrived()).toBe(20);
  },
);

test('a batch is never refused once its messages are admitted', async () => {
  const interceptors = [{ aroundSend: (_, next) => next() }];
  const { factory, queue } = await throughProxy({ maxPendingBytes: 300_000, interceptors });
  const names = await Promise.all(range(5).map(() => queue()));
  const batching = new BatchingRabbitTemplate(factory, { size: 50, timeout: 20 });
  const send = (n) => outcomeOf(batching.convertAndSend(names[n % 5], { pad: 'x'.repeat(300) }));
  const outcomes = await Promise.all(range(500).map(send));
  const admitted = outcomes.indexOf('SEND_BUFFER_FULL');
  expect(admitted).toBeGreaterThan(150);
  expect(outcomes).toEqual(range(500).map((n) => (n < admitted ? 'resolved' : 'SEND_BUFFER_FULL')));
});

test("a received message's properties keep nothing else alive", async () => {
  const { template, queue } = connect(target.url);
  const name = await queue();
  const kept = [];
  const before = await memory();
  for (const _ of range(400)) {
    await template.convertAndSend(name, Buffer.alloc(50_000));
    const { properties } = await template.receive(name);
    kept.push(properties, properties.clone());
  }
  await expect.poll(async () => (await memory()) - before).toBeLessThan(8 * MiB);
  expect(kept).toHaveLength(800);
});
