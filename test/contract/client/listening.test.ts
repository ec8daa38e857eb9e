import { expect, test } from 'vitest';
import { AnonymousQueue } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, gate, range } from './setup.js';

const target = useTarget();

test('handles one message at a time, in order, across several queues', async () => {
  const { template, queue, listen } = connect(target.url);
  const names = [await queue(), await queue()];
  const seen = [[], []];
  let running = 0;
  let most = 0;
  await listen(names, async (n) => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    seen[n % 2].push(n);
    running--;
  });
  await Promise.all(range(600).map((n) => template.convertAndSend(names[n % 2], n)));
  await expect.poll(() => seen).toEqual([0, 1].map((odd) => range(600).filter((n) => n % 2 === odd)));
  expect(most).toBe(1);
});

test('takes no more than its prefetch, and runs no more than its concurrency', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const { open, passed } = gate();
  const started = [];
  await Promise.all(range(10).map((n) => template.convertAndSend(name, n)));
  await listen(name, (n) => started.push(n) && passed, { prefetch: 6, concurrency: 3 });
  await holds(name, 4);
  await expect.poll(() => started).toEqual([0, 1, 2]);
  open();
  await expect.poll(() => started).toEqual(range(10));
});

test('never acknowledges a message that is still being handled', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const done = [];
  const listener = await listen(name, (n) => (n % 10 === 3 ? gate().passed : void done.push(n)), { concurrency: 20 });
  await Promise.all(range(50).map((n) => template.convertAndSend(name, n)));
  await expect.poll(() => done.length).toBe(45);
  await listener.stop(0);
  await holds(name, 5);
  for (const n of [3, 13, 23, 33, 43]) expect(await template.receiveAndConvert(name)).toBe(n);
});

test('finishes five running handlers on close, and hands back the rest', async () => {
  const { factory, template, queue, listen } = connect(target.url);
  const [name, results] = [await queue(), await queue()];
  const { open, passed } = gate();
  const started = [];
  await Promise.all(range(20).map((n) => template.convertAndSend(name, n)));
  await listen(
    name,
    async (n) => {
      started.push(n);
      await passed;
      await template.convertAndSend(results, n);
    },
    { concurrency: 5 },
  );
  await expect.poll(() => started.length).toBe(5);
  const closed = factory.close();
  open();
  await closed;
  const { holds } = connect(target.url);
  await holds(name, 15);
  await holds(results, 5);
  expect(started).toEqual(range(5));
});

test('fires the signal of a handler that outlasts the deadline', async () => {
  const { factory, template, queue, listen } = connect(target.url, { shutdownTimeout: 50 });
  const name = await queue();
  const signals = [];
  await listen(name, { parameters: ['signal'], invoke: (signal) => signals.push(signal) && gate().passed });
  await template.convertAndSend(name, 1);
  await expect.poll(() => signals.length).toBe(1);
  expect(signals[0].aborted).toBe(false);
  await factory.close();
  expect(signals[0].reason.code).toBe('SHUTDOWN');
  await connect(target.url).holds(name, 1);
});

test('stops and starts, on a queue that goes with its consumer too', async () => {
  const { admin, template, listen } = connect(target.url);
  const name = await admin.declareQueue(new AnonymousQueue());
  const seen = [];
  const listener = await listen(name, (n) => void seen.push(n));
  await listener.stop();
  expect(listener.status.state).toBe('stopped');
  await Promise.all([listener.start(), listener.stop(), listener.start(), listener.start()]);
  expect(await admin.getQueueInfo(name)).toMatchObject({ consumerCount: 1 });
  await template.convertAndSend(name, 1);
  await expect.poll(() => seen).toEqual([1]);
});

test('fails to start on a missing queue, and leaves no consumer on the others', async () => {
  const { admin, queue, listen } = connect(target.url);
  const [name, missing] = [await queue(), unique('missing')];
  await expect(listen([name, missing], () => {})).rejects.toThrow(new RegExp(`${missing}.*queuesToDeclare`));
  await expect.poll(() => admin.getQueueInfo(name)).toMatchObject({ consumerCount: 0 });
});

test('leaves settling to the handler under manual acks', async () => {
  const { template, queue, listen, holds, next } = connect(target.url);
  const name = await queue();
  const held = new Map();
  const listener = await listen(
    name,
    { parameters: ['payload', 'acknowledgment'], invoke: (text, ack) => void held.set(text, ack) },
    { ackMode: 'manual' },
  );
  for (const text of ['forget', 'ack', 'reject', 'nack']) await template.convertAndSend(name, text);
  await expect.poll(() => held.size).toBe(4);
  const first = held.get('nack');
  for (const verdict of ['ack', 'reject', 'nack']) held.get(verdict)[verdict]();
  held.get('ack').nack();
  await expect.poll(() => held.get('nack')).not.toBe(first);
  held.get('nack').ack();
  await holds(`${name}.parked`, 1);
  expect(String((await next(`${name}.parked`)).body)).toBe('reject');
  await listener.stop();
  await holds(name, 1);
  expect(await template.receiveAndConvert(name)).toBe('forget');
});

test('handles all that it was sent before it stops, without acks', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const { open, passed } = gate();
  const seen = [];
  await Promise.all(range(20).map((n) => template.convertAndSend(name, n)));
  const listener = await listen(name, (n) => passed.then(() => void seen.push(n)), { ackMode: 'none' });
  await holds(name, 0);
  const stopped = listener.stop();
  open();
  await stopped;
  expect(seen).toEqual(range(20));
});

test('prefers the consumer with the higher priority, and keeps others from an exclusive one', async () => {
  const { template, queue, listen } = connect(target.url);
  const [shared, guarded] = [await queue(), await queue()];
  const seen = [];
  await listen(shared, () => void seen.push('low'));
  await listen(shared, () => void seen.push('high'), { priority: 5 });
  for (const n of range(4)) await template.convertAndSend(shared, n);
  await expect.poll(() => seen).toEqual(['high', 'high', 'high', 'high']);
  await listen(guarded, () => {}, { exclusive: true });
  await expect(listen(guarded, () => {})).rejects.toMatchObject({ code: 'ACCESS_REFUSED' });
});

test('ignores a result that nobody asked for', async () => {
  const { template, queue, listen, holds, logs } = connect(target.url);
  const name = await queue();
  const seen = [];
  const listener = await listen(name, (n) => seen.push(n));
  await template.convertAndSend(name, 1);
  await expect.poll(() => seen).toEqual([1]);
  await listener.stop();
  await holds(name, 0);
  expect(logs.filter(({ level }) => level !== 'debug')).toEqual([]);
});
