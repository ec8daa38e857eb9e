// These wait out the client's real timings, side by side. test/rabbitmq/client-silence.test.ts runs them on RabbitMQ.
import { describe, test, vi } from 'vitest';
import { ConnectionFactory, ListenerContainer, Queue, RabbitAdmin, RabbitTemplate } from '#client';
import { outcomeOf, range } from '../contract/client/setup.js';
import { FaultProxy } from '../support/proxy.js';
import { rabbitmqVersion, unique, useTarget } from '../support/target.js';

vi.setConfig({ maxConcurrency: 10 });
const target = useTarget();
const PATIENCE = { timeout: 60_000, interval: 50 };

/** A client with default settings, for two nodes that are one broker behind two proxies. */
async function twoNodes({ onTestFinished }) {
  const [first, second] = [await FaultProxy.start(target.url), await FaultProxy.start(target.url)];
  const factory = new ConnectionFactory({ addresses: [first.url, second.url], logLevel: 'error' });
  onTestFinished(async () => {
    await factory.close(0);
    await Promise.all([first.close(), second.close()]);
  });
  const lost = [];
  factory.events.on('lost', ({ error }) => lost.push(error.message));
  const [template, admin] = [new RabbitTemplate(factory), new RabbitAdmin(factory)];
  const name = await admin.declareQueue(new Queue(unique('q')));
  await template.convertAndSend(name, 'first');
  const addresses = () => factory.status.map(({ address }) => address);
  return { first, second, factory, template, admin, name, lost, addresses };
}

describe.concurrent('a node that falls silent', () => {
  test('is left in time for every send, admin call and transaction', async (context) => {
    const { expect } = context;
    const { first, second, factory, template, admin, name, lost, addresses } = await twoNodes(context);
    const seen = new Set();
    const handlers = [{ name: 'echo', invoke: (value) => (seen.add(value) && value === 'ask' ? 'answer' : undefined) }];
    await new ListenerContainer(factory, { id: 'echo', queues: [name], handlers }).start();
    first.stall();
    const began = performance.now();
    await Promise.all([
      ...range(2000).map((n) => template.convertAndSend(name, n)),
      template.convertAndSend(name, Buffer.alloc(5_000_000)),
      template.convertAndSend('', name, 'delayed', { delay: 1 }),
      template.transaction(() => template.convertAndSend(name, 'committed')),
      admin.declareQueue(new Queue(unique('q'))),
    ]);
    console.log(`Moved on after ${Math.round(performance.now() - began)} ms`);
    expect(addresses()).toEqual(Array(2).fill(new URL(second.url).host));
    expect(lost).toEqual(Array(2).fill('The node has been silent for 10 s'));
    // The broker holds a prefetch for the old consumer until it has noticed the loss too.
    first.cut();
    await expect.poll(() => seen.size, PATIENCE).toBe(2004);
    expect(await template.convertSendAndReceive(name, 'ask')).toBe('answer');
  });

  test('is noticed by an idle client, whose status says so', async (context) => {
    const { first, second, factory } = await twoNodes(context);
    first.stall();
    second.stall();
    const states = () => factory.status.map(({ state }) => state);
    await context.expect.poll(states, { timeout: 25_000 }).toEqual(['connecting', 'connecting']);
  });

  test.runIf(rabbitmqVersion)(
    'is left in time behind a load balancer, where its address still answers',
    async (context) => {
      const { first, template, name, lost } = await twoNodes(context);
      first.mute();
      await template.convertAndSend(name, 'through');
      context.expect(lost[0]).toMatch(/connection has fallen silent/);
    },
  );
});

describe.concurrent('a connection is kept', () => {
  test('while a large message crosses a slow link', async (context) => {
    const { first, template, name, lost } = await twoNodes(context);
    first.uploadRate = 100_000;
    await template.convertAndSend(name, Buffer.alloc(1_250_000));
    context.expect(lost).toEqual([]);
  });

  test.runIf(rabbitmqVersion).for([{ refusing: true }, { latency: 2000 }])(
    'while a large message crosses a slow link with %o',
    async (trouble, context) => {
      const { first, template, name, lost } = await twoNodes(context);
      Object.assign(first, { uploadRate: 100_000, ...trouble });
      await template.convertAndSend(name, Buffer.alloc(2_000_000));
      context.expect(lost).toEqual([]);
    },
  );

  test('while the broker is slow to confirm', async (context) => {
    const { first, template, name, lost } = await twoNodes(context);
    first.withhold = 'basic.ack';
    const outcome = await outcomeOf(template.convertAndSend('', name, 1, { signal: AbortSignal.timeout(12_500) }));
    context.expect([outcome, lost]).toEqual(['ABORTED', []]);
  });
});
