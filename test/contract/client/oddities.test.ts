import { getEventListeners } from 'node:events';
import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ImmediateRequeueAmqpError, ListenerContainer, Message } from '#client';
import { useTarget } from '../../support/target.js';
import { connect, fail, foreignChannel, gate, outcomeOf, proxyTo, range } from './setup.js';

const target = useTarget();
const retry = { maxAttempts: 2, initialInterval: 1 };

const withMessage = (message) => Object.assign(new Error(), { message });

test.each([
  ['an error whose message is undefined', withMessage(undefined), 'Error'],
  ['an error whose message is an object', withMessage({ field: 'missing' }), "{ field: 'missing' }"],
  ['an error with a number for its code', Object.assign(new Error(), { code: 14 }), '14'],
  ['an error whose stack is a list', Object.assign(new Error('listed'), { stack: ['a'] }), 'listed'],
  ['undefined', undefined, 'undefined'],
])('parks once, and answers a request, when a handler throws %s', async (_, error, text) => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const { template, queue, listen, admin, events } = connect(target.url, { logger: undefined });
  const name = await queue();
  await listen(name, () => Promise.reject(error), { retry });
  await template.convertAndSend(name, 1);
  await expect.poll(() => events.parked.length).toBe(1);
  expect(await admin.listParked(name)).toMatchObject([{ error: text }]);
  await expect(template.convertSendAndReceive(name, 2)).rejects.toMatchObject({ code: 'REMOTE_ERROR', message: text });
});

test('retries, parks and reconnects although the logger throws', async () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const proxy = await proxyTo(target.url);
  const broken = () => fail('The log is full');
  const logger = { debug: broken, info: broken, warn: broken, error: broken };
  const { template, queue, listen, events, count } = connect(proxy.url, { logger });
  const name = await queue();
  await listen(name, fail, { retry });
  proxy.cut();
  await template.convertAndSend(name, 1);
  await expect.poll(() => events.parked.length).toBe(1);
  expect(await count(`${name}.parked`)).toBe(1);
  expect(String(printed.mock.calls)).toMatch(/Parked message/);
});

test.each(['x-delay', 'x-original-routingKey', 'x-delivery-count', 'springhare-delay'])(
  'handles a message whose %s header holds a table that has no text or number',
  async (header) => {
    const { queue, listen, events } = connect(target.url);
    const name = await queue();
    const table = { toString: 1, valueOf: 1 };
    const headers = { [header]: { ...table, ladder: 'l', queue: name, attempts: table } };
    let calls = 0;
    await listen(name, () => ++calls === 1 && Promise.reject(new ImmediateRequeueAmqpError()));
    (await foreignChannel(target.url)).sendToQueue(name, Buffer.from('odd'), { headers });
    await expect.poll(() => calls).toBe(2);
    expect([events.lost, events.parked]).toEqual([[], []]);
  },
);

test('does not take the delivery count of an earlier queue for that of this one', async () => {
  const { template, queue, listen, events } = connect(target.url);
  const name = await queue();
  let calls = 0;
  await listen(name, () => ++calls === 1 && Promise.reject(new ImmediateRequeueAmqpError()));
  await template.send('', name, new Message(Buffer.from('forwarded'), { headers: { 'x-delivery-count': 19 } }));
  await expect.poll(() => calls + events.parked.length).toBe(2);
  expect(events.parked).toEqual([]);
});

test('refuses to start a listener once closing has begun', async () => {
  const { factory, template, queue, listen } = connect(target.url);
  const [name, entered, slow] = [await queue(), gate(), gate()];
  await listen(name, () => [entered.open(), slow.passed][1]);
  await template.convertAndSend(name, 1);
  await entered.passed;
  const closed = factory.close();
  const late = new ListenerContainer(factory, { id: 'late', queues: [name], handlers: [{ name: 'h', invoke() {} }] });
  const started = await outcomeOf(late.start());
  slow.open();
  await closed;
  expect([started, late.status.state]).toEqual(['CLOSED', 'stopped']);
});

test.each(['start', 'stop'])('closes by its deadline while a listener is stuck in its %s', async (step) => {
  const proxy = await proxyTo(target.url);
  const { factory, template, queue, listen } = connect(proxy.url, { heartbeat: 0, shutdownTimeout: 3_600_000 });
  const [name, entered] = [await queue(), gate()];
  const listener = await listen(name, () => new Promise(entered.open));
  if (step === 'start') await listener.stop();
  else await Promise.all([template.convertAndSend(name, 1), entered.passed]);
  proxy.stall();
  const stuck = listener[step]();
  await expect.poll(() => listener.status.state).toMatch(/starting|stopping/);
  await Promise.all([factory.close(50), stuck]);
  expect(listener.status.state).toBe('stopped');
});

test('lets any number of sends and requests share a signal, through one listener that does not stay', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue } = connect(proxy.url);
  const name = await queue();
  const controller = new AbortController();
  const { signal } = controller;
  await Promise.all(range(20).map((n) => template.convertAndSend('', name, n, { signal })));
  expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  proxy.stall();
  const calls = range(20).flatMap((n) => [
    template.convertAndSend('', name, n, { signal }),
    template.convertSendAndReceive('', name, n, { signal }),
  ]);
  expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  controller.abort();
  expect(await Promise.all(calls.map(outcomeOf))).toEqual(Array(40).fill('ABORTED'));
});

test('shows no password when its objects are logged', async () => {
  const { factory, template, admin, queue, listen } = connect(target.url, { password: 'guest' });
  const listener = await listen(await queue(), () => {});
  expect(inspect({ factory, template, admin, listener }, { depth: 10 })).not.toMatch(/password: '|amqp:\/\//);
});

test('gives an empty list to the one handler that takes a list', async () => {
  class Line {}
  const { template, queue, listen } = connect(target.url);
  const [name, seen] = [await queue(), []];
  await listen(name, [
    { type: Line, invoke: fail },
    { type: [Line], invoke: (lines) => void seen.push(lines) },
  ]);
  await template.convertAndSend(name, []);
  await expect.poll(() => seen).toEqual([[]]);
});

test('ends a receive that waits for the connection when its signal fires', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue, events } = connect(proxy.url, { sendTimeout: 3_600_000 });
  const name = await queue();
  proxy.goDown();
  await expect.poll(() => events.lost.length).toBe(1);
  expect(await outcomeOf(template.receive(name, { signal: AbortSignal.timeout(50) }))).toBe('ABORTED');
});

test('parks a failed message whose headers are as large as a send allows', async () => {
  const { admin, template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  const large = 'x'.repeat(65_450);
  await listen(name, () => fail(), { retry });
  await template.convertAndSend('', name, 'odd', { headers: { large } });
  await holds(`${name}.parked`, 1);
  expect(await admin.listParked(name)).toMatchObject([
    { error: 'boom', message: { properties: { headers: { large } } } },
  ]);
});
