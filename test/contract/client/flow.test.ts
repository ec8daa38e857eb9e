// test/flow/ has the long cases, on the test clock. These run in real time, and so on RabbitMQ too.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Binding, CustomExchange } from '#client';
import { byKey, outOfOrder, sorted } from '../../flow/setup.js';
import { rabbitmqVersion, unique, useTarget } from '../../support/target.js';
import { connect, fail, foreignChannel, gate, proxyTo, range } from './setup.js';

const target = useTarget();
const breaker = { initialInterval: 20, maxInterval: 50 };

test.for([false, true])(
  'keeps each key in order through an outage and lost connections (quorum: %s)',
  async (quorum) => {
    const proxy = await proxyTo(target.url);
    const sender = connect(target.url);
    const { listen, queue, events } = connect(proxy.url);
    const name = await queue({ quorum });
    const [calls, done] = [[], []];
    let isDown = true;
    const work = (job) => {
      calls.push(job);
      if (isDown) fail();
      done.push(job);
    };
    const listener = await listen(name, work, { concurrency: 5, orderBy: byKey, breaker });
    // RabbitMQ 3 would put returned messages at the back of a quorum queue.
    const cuts = quorum && rabbitmqVersion?.startsWith('3.') ? 0 : 4;
    for (const round of range(5)) {
      await Promise.all(range(20).map((n) => sender.template.convertAndSend(name, { n: round * 20 + n, key: n % 7 })));
      const before = calls.length;
      await expect.poll(() => calls.length > before + 5 && listener.status.state).toBe('paused');
      if (round < cuts) proxy.cut();
    }
    isDown = false;
    await expect.poll(() => done.length).toBe(100);
    expect([sorted(done), outOfOrder(done), events.parked]).toEqual([range(100), [], []]);
  },
);

test.for([false, true])('keeps each key in order when another instance takes over (quorum: %s)', async (quorum) => {
  const [first, second] = [connect(target.url), connect(target.url)];
  const exchange = new CustomExchange(unique('x'), 'x-consistent-hash');
  const options = { singleActiveConsumer: true, quorum, ...(quorum && { deliveryLimit: 20 }) };
  const queues = [await first.queue(options), await first.queue(options)];
  const bindings = queues.map(
    (destination) => new Binding({ exchange: exchange.name, destination, destinationType: 'queue', routingKey: '1' }),
  );
  await first.admin.declare(exchange, ...bindings);
  const done = [];
  const work = (job) => sleep(2).then(() => void done.push(job));
  const active = await first.listen(queues, work, { concurrency: 8, orderBy: byKey, prefetch: 30 });
  await second.listen(queues, work, { concurrency: 8, orderBy: byKey, prefetch: 30 });
  await Promise.all(
    range(600).map((n) => first.template.convertAndSend(exchange.name, `c${n % 9}`, { n, key: n % 9 })),
  );
  await expect.poll(() => done.length).toBeGreaterThan(20);
  await active.stop();
  await expect.poll(() => done.length).toBeGreaterThanOrEqual(600);
  expect([sorted(done), outOfOrder(done)]).toEqual([range(600), []]);
});

test("holds a rate limit by the handler's own watch", async () => {
  const { listen, queue, template } = connect(target.url);
  const name = await queue();
  await Promise.all(range(60).map((n) => template.convertAndSend(name, n)));
  const times = [];
  await listen(name, () => void times.push(performance.now()), { concurrency: 20, rateLimit: { max: 10, per: 40 } });
  await expect.poll(() => times.length).toBe(60);
  expect(times.filter((time, index) => time - times[index - 10] < 40)).toEqual([]);
});

test('calls no suspect during a pause that began while it waited for another suspect', async () => {
  const { queue, listen, holds } = connect(target.url);
  const channel = await foreignChannel(target.url);
  const sendSuspect = (name) =>
    channel.sendToQueue(name, Buffer.from('1'), { headers: { 'springhare-copy': { queue: name, strikes: 0 } } });
  const [slow, paused] = [await queue(), await queue()];
  const { open, passed } = gate();
  const calls: string[] = [];
  await listen(slow, () => calls.push('slow') && passed, { id: 'slow' });
  const listener = await listen(paused, () => void calls.push('paused'));
  sendSuspect(slow);
  await expect.poll(() => calls).toEqual(['slow']);
  sendSuspect(paused);
  await channel.waitForConfirms();
  await holds(paused, 0);
  listener.pause();
  open();
  sendSuspect(slow);
  await expect.poll(() => calls).toEqual(['slow', 'slow']);
  listener.resume();
  await expect.poll(() => calls).toEqual(['slow', 'slow', 'paused']);
});
