import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import {
  AmqpRejectAndDontRequeueError,
  AnonymousQueue,
  BindingBuilder,
  DirectExchange,
  ImmediateAcknowledgeAmqpError,
  ImmediateRequeueAmqpError,
  Message,
  Queue,
  RepublishMessageRecoverer,
} from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, fail, gate, range, QUICK_RETRY as retry } from './setup.js';

const target = useTarget();

async function boundQueues(admin, ...options) {
  const exchange = new DirectExchange(unique('x'));
  const queues = options.map((each) => new Queue(unique('q'), each));
  await admin.declare(
    exchange,
    ...queues,
    ...queues.map((queue) => BindingBuilder.bind(queue).to(exchange).with('key')),
  );
  return [exchange.name, ...queues.map(({ name }) => name)];
}

test('tries three times, 1 s and then 2 s apart, in order, and then parks with the failure', async () => {
  const waits = [];
  const clock = { now: () => 0, schedule: (delay, task) => waits.push(delay) && setImmediate(task) && (() => {}) };
  const { admin, template, listen, next, events, holds } = connect(target.url, { clock });
  const [exchange, name] = await boundQueues(admin, {});
  const calls = [];
  const listener = await listen(name, (text) => calls.push(text) && text === 'bad' && fail('out of stock'));
  await template.convertAndSend(exchange, 'key', 'bad', { expiration: 60_000, headers: { mine: 1 } });
  await template.convertAndSend(exchange, 'key', 'good');
  await expect.poll(() => calls).toEqual(['bad', 'bad', 'bad', 'good']);
  expect(waits).toEqual([1000, 2000]);
  expect(events.retried.map(({ attempt }) => attempt)).toEqual([1, 2]);
  await expect.poll(() => events.parked).toMatchObject([{ queue: name, destination: `${name}.parked` }]);
  const { properties } = await next(`${name}.parked`);
  expect(properties.expiration).toBeUndefined();
  expect(properties.headers).toEqual({
    mine: 1,
    'springhare-parked-at': expect.any(Number),
    'x-exception-message': 'out of stock',
    'x-exception-stacktrace': expect.stringContaining('failures.test.ts'),
    'x-original-exchange': exchange,
    'x-original-routingKey': 'key',
    'x-original-queue': name,
  });
  await listener.stop();
  await holds(name, 0);
});

test('gives each attempt a fresh payload, and parks the message as it arrived', async () => {
  const { template, queue, listen, holds, next } = connect(target.url);
  const name = await queue();
  const seen = [];
  const invoke = (payload, message) => {
    seen.push([payload.n++, message.properties.retryCount]);
    message.properties.setHeader('scribble', true);
    fail();
  };
  await listen(name, { parameters: ['payload', 'message'], invoke }, { retry });
  await template.convertAndSend(name, { n: 1 });
  await holds(`${name}.parked`, 1);
  expect(seen).toEqual([
    [1, 0],
    [1, 1],
    [1, 2],
  ]);
  expect((await next(`${name}.parked`)).properties.headers).not.toHaveProperty('scribble');
});

class Order {}
class Refund {}
class Unheard {}

test.each([
  [
    'malformed JSON',
    Buffer.from('{"id":'),
    { contentType: 'application/json', headers: { __TypeId__: 'Order' } },
    /JSON/,
  ],
  [
    'a Java object',
    Buffer.of(0xac, 0xed),
    { contentType: 'application/x-java-serialized-object', headers: { __TypeId__: 'Order' } },
    /JSON/,
  ],
  [
    'a type that no handler takes',
    Buffer.from('{}'),
    { contentType: 'application/json', headers: { __TypeId__: Unheard.name } },
    /no handler.*Unheard/,
  ],
  ['a body that decompresses past the limit', gzipSync(Buffer.alloc(2e6)), { contentEncoding: 'gzip' }, /1000000/],
  [
    'a payload nested past the limit',
    Buffer.from('['.repeat(1e5)),
    { contentType: 'application/json', headers: { __TypeId__: 'Order' } },
    /nest|deep/,
  ],
  ['a broken batch', Buffer.of(0, 0, 0, 9, 1), { headers: { springBatchFormat: 'lengthHeader4' } }, /batch/],
])('parks %s at once, bytes intact, and logs it once', async (_, body, properties, reason) => {
  const { template, queue, listen, holds, next, logs, events } = connect(target.url, { maxDecompressedBytes: 1e6 });
  const name = await queue();
  await listen(
    name,
    [Order, Refund].map((type) => ({ type, invoke: fail })),
  );
  await template.send('', name, new Message(body, properties));
  await holds(`${name}.parked`, 1);
  const parked = await next(`${name}.parked`);
  expect(parked.body.equals(body)).toBe(true);
  expect(parked.properties.headers['x-exception-message']).toMatch(reason);
  await expect.poll(() => logs.filter(({ level }) => level !== 'debug').length).toBe(1);
  expect(events.retried).toEqual([]);
});

test('parks through the declared dead-letter exchange, unless that does not exist', async () => {
  const { admin, template, queue, listen, holds, count } = connect(target.url);
  const [exchange, dead] = await boundQueues(admin, {});
  const routed = await queue({ deadLetterExchange: exchange, deadLetterRoutingKey: 'key' });
  const astray = await queue({ deadLetterExchange: unique('missing') });
  await listen([routed, astray], fail, { retry: { maxAttempts: 1 } });
  for (const name of [routed, astray]) await template.convertAndSend(name, 'bad');
  await holds(dead, 1);
  await holds(`${astray}.parked`, 1);
  expect(await count(`${routed}.parked`)).toBeUndefined();
  expect(await admin.listParked(routed, { from: dead })).toMatchObject([{ queue: routed, error: 'rejected' }]);
});

test('parks from temporary queues in one shared queue', async () => {
  const { admin, template, listen, events } = connect(target.url);
  const name = await admin.declareQueue(new AnonymousQueue());
  await listen(name, fail, { retry: { maxAttempts: 1 } });
  await template.convertAndSend(name, 'bad');
  await expect.poll(() => events.parked).toMatchObject([{ destination: 'springhare.parked' }]);
  expect(await admin.listParked(name)).toMatchObject([{ queue: name }]);
});

test('keeps a message that cannot be parked, says so, and parks it once it can', async () => {
  const { admin, template, queue, listen, holds } = connect(target.url);
  const name = await queue();
  await admin.declare(new Queue(`${name}.parked`, { maxLength: 0, overflow: 'reject-publish' }));
  const listener = await listen(name, fail, { retry: { maxAttempts: 1 } });
  await template.convertAndSend(name, 'bad');
  await expect
    .poll(() => listener.status)
    .toMatchObject({ state: 'parking-failed', reason: expect.stringMatching(/nacked/) });
  await listener.stop();
  await holds(name, 1);
  await listener.start();
  await expect.poll(() => listener.status.state).toBe('parking-failed');
  await admin.deleteQueue(`${name}.parked`);
  await holds(`${name}.parked`, 1);
  await expect.poll(() => listener.status.state).toBe('running');
});

test('lets a handler skip retries, requeue or drop', async () => {
  const { template, queue, listen, holds, events } = connect(target.url);
  const name = await queue();
  const calls = [];
  const listener = await listen(name, (text) => {
    calls.push(text);
    if (text === 'park') throw new AmqpRejectAndDontRequeueError();
    if (text === 'drop') throw new ImmediateAcknowledgeAmqpError();
    if (calls.length < 7) throw new ImmediateRequeueAmqpError();
  });
  for (const text of ['park', 'drop', 'again']) await template.convertAndSend(name, text);
  await expect.poll(() => calls).toEqual(['park', 'drop', ...Array(5).fill('again')]);
  await listener.stop();
  await holds(name, 0);
  await holds(`${name}.parked`, 1);
  expect(events.retried).toEqual([]);
});

test('parks a requeued message before its quorum queue would drop it', async () => {
  const { template, queue, listen, holds } = connect(target.url);
  const name = await queue({ quorum: true, deliveryLimit: 2 });
  await listen(name, () => Promise.reject(new ImmediateRequeueAmqpError()));
  await template.convertAndSend(name, 'stubborn');
  await holds(`${name}.parked`, 1);
});

test('neither parks nor loses a message whose handler is cut off by a stop again and again', async () => {
  const { template, queue, listen, count, holds } = connect(target.url);
  const name = await queue({ quorum: true });
  await template.convertAndSend(name, 'slow');
  for (let run = 1; run <= 25; run++) {
    const called = gate();
    const listener = await listen(name, () => new Promise(called.open));
    await called.passed;
    await listener.stop(0);
  }
  await holds(name, 1);
  expect(await count(`${name}.parked`)).toBeUndefined();
});

test('asks the error handler first, and the recoverer in place of parking', async () => {
  const { admin, template, queue, listen, next, holds } = connect(target.url);
  const [exchange, errors] = await boundQueues(admin, {});
  const name = await queue();
  const republish = new RepublishMessageRecoverer(template, exchange, 'key');
  await listen(name, fail, {
    retry,
    errorHandler: { handleError: (error, { payload }) => payload === 'forgiven' || Promise.reject(error) },
    recoverer: {
      recover: (message, error) => (error.message === 'beyond help' ? fail() : republish.recover(message, error)),
    },
  });
  for (const text of ['forgiven', 'recovered', 'beyond help']) await template.convertAndSend(name, text);
  await holds(`${name}.parked`, 1);
  expect((await next(errors)).properties.headers['x-exception-message']).toBe('recovered');
  expect(String((await next(`${name}.parked`)).body)).toBe('beyond help');
});

test('retries through the broker exactly three times, on that queue alone, and frees the listener', async () => {
  const { admin, template, listen, holds, next, count } = connect(target.url);
  const [exchange, name, bystander] = await boundQueues(admin, {}, {});
  const calls = [];
  await Promise.all(['bad', 'good'].map((text) => template.convertAndSend(exchange, 'key', text)));
  await listen(name, (text) => calls.push(text) && text === 'bad' && fail(), { retry: { ...retry, blocking: false } });
  await holds(`${name}.parked`, 1);
  expect(calls).toEqual(['bad', 'good', 'bad', 'bad']);
  expect(await count(bystander)).toBe(2);
  expect((await next(`${name}.parked`)).properties.headers).toMatchObject({
    'x-original-exchange': exchange,
    'x-original-routingKey': 'key',
  });
});

test('keeps the key and the headers as they were through 20 retries, and dead-letters under that key', async () => {
  const { admin, template, listen, holds } = connect(target.url);
  const [deadLetterExchange, dead] = await boundQueues(admin, {});
  const [exchange, name] = await boundQueues(admin, { deadLetterExchange });
  const seen = [];
  const invoke = ({ properties: { receivedExchange, receivedRoutingKey, headers, retryCount } }) =>
    seen.push({ receivedExchange, receivedRoutingKey, headers, retryCount }) && fail();
  await listen(
    name,
    { parameters: ['message'], invoke },
    { retry: { maxAttempts: 21, initialInterval: 3, multiplier: 1, blocking: false } },
  );
  await template.convertAndSend(exchange, 'key', 'bad', { headers: { mine: 1 } });
  await holds(dead, 1);
  expect(seen).toEqual(
    range(21).map((retryCount) => ({
      receivedExchange: exchange,
      receivedRoutingKey: 'key',
      headers: { mine: 1 },
      retryCount,
    })),
  );
  const [{ message }] = await admin.listParked(name, { from: dead });
  expect(message.properties.headers['x-death']).toMatchObject([{ queue: name, reason: 'rejected' }]);
});

test.each([false, true])(
  'lists parked messages undisturbed, and replays them to their own queue (quorum: %s)',
  async (quorum) => {
    const { admin, template, listen, holds, count } = connect(target.url);
    const [exchange, name, bystander] = await boundQueues(admin, { quorum }, {});
    let mended = false;
    const handled = [];
    const invoke = (n, { properties }) =>
      mended ? void handled.push([n, properties.receivedExchange, properties.receivedRoutingKey]) : fail(`no ${n}`);
    await listen(name, { parameters: ['payload', 'message'], invoke }, { retry: { maxAttempts: 1 } });
    expect(await admin.listParked(name)).toEqual([]);
    for (const n of range(3)) await template.convertAndSend(exchange, 'key', n);
    for (const _ of range(22)) {
      await holds(`${name}.parked`, 3);
      expect((await admin.listParked(name)).map(({ error }) => error).sort()).toEqual(['no 0', 'no 1', 'no 2']);
    }
    await holds(`${name}.parked`, 3);
    expect(await admin.replayParked(name)).toBe(3);
    await holds(`${name}.parked`, 3);
    mended = true;
    expect(await admin.replayParked(name, { filter: ({ error }) => error === 'no 1' })).toBe(1);
    await expect.poll(() => handled).toEqual([[1, exchange, 'key']]);
    await holds(`${name}.parked`, 2);
    expect(await count(bystander)).toBe(3);
  },
);
