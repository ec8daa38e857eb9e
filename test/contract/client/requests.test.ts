import { expect, test } from 'vitest';
import { BindingBuilder, DirectExchange, Message, Queue, RemoteError } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, foreignChannel, gate, proxyTo, range } from './setup.js';

const target = useTarget();

class Quote {
  price = 0;
}

test('matches 3,000 requests in flight with their replies', async () => {
  const { template, queue, listen } = connect(target.url);
  const name = await queue();
  await listen(name, (n) => ({ price: n * 2 }), { concurrency: 50 });
  const quotes = await Promise.all(
    range(3000).map((n) => template.convertSendAndReceive('', name, n, { type: Quote, timeout: 25_000 })),
  );
  expect(quotes).toStrictEqual(range(3000).map((n) => Object.assign(new Quote(), { price: n * 2 })));
});

test('answers for a handler that returns nothing', async () => {
  const { template, queue, listen } = connect(target.url);
  const name = await queue();
  await listen(name, () => {});
  expect(await template.convertSendAndReceive(name, 'ping')).toBeNull();
});

test("rejects with the handler's failure, without its stack, and neither retries nor parks", async () => {
  const { template, queue, listen, count, events } = connect(target.url);
  const name = await queue();
  let calls = 0;
  await listen(name, function secretFunction() {
    calls++;
    throw Object.assign(new RangeError('too many'), { code: 'E_MANY' });
  });
  const error = await template.convertSendAndReceive(name, 1).catch((failure) => failure);
  expect(error).toBeInstanceOf(RemoteError);
  expect(error).toMatchObject({ message: 'too many', remoteName: 'RangeError', remoteCode: 'E_MANY' });
  expect(error.stack).not.toContain('secretFunction');
  const broken = new Message(Buffer.from('{'), { contentType: 'application/json' });
  await expect(template.sendAndReceive('', name, broken)).rejects.toMatchObject({ remoteCode: 'CONVERSION_FAILED' });
  expect([calls, events.retried, await count(`${name}.parked`)]).toEqual([1, [], undefined]);
});

test('times out, is cancelled, and fails at once when it has nowhere to go, while another request waits', async () => {
  const { template, queue, listen } = connect(target.url);
  const [served, unserved] = [await queue(), await queue()];
  const { open, passed } = gate();
  await listen(served, () => passed.then(() => 'pong'));
  const waiting = template.convertSendAndReceive('', served, 'ping', { timeout: 25_000 });
  const code = (request) => request.catch((error) => error.code);
  expect(await code(template.convertSendAndReceive('', unserved, 1, { timeout: 20 }))).toBe('REPLY_TIMEOUT');
  expect(await code(template.convertSendAndReceive('', unserved, 1, { signal: AbortSignal.timeout(5) }))).toBe(
    'ABORTED',
  );
  expect(await code(template.convertSendAndReceive(unique('none'), 1))).toBe('UNROUTABLE');
  expect(await code(template.convertSendAndReceive(unique('none'), 'key', 1))).toBe('NOT_FOUND');
  open();
  expect(await waiting).toBe('pong');
});

test('rejects pending requests when the connection is lost, and serves new ones', async () => {
  const proxy = await proxyTo(target.url);
  const service = connect(target.url);
  const name = await service.queue();
  const { open, passed } = gate();
  const seen = [];
  await service.listen(name, (n) => seen.push(n) && passed.then(() => n));
  const { template } = connect(proxy.url, { template: { replyTimeout: 25_000 } });
  const pending = template.convertSendAndReceive(name, 1);
  await expect.poll(() => seen).toEqual([1]);
  proxy.cut();
  await expect(pending).rejects.toMatchObject({ code: 'CONNECTION_LOST' });
  open();
  expect(await template.convertSendAndReceive(name, 2)).toBe(2);
});

test("replies to each of Spring's reply-to forms, echoing the correlation id or else the message id", async () => {
  const { admin, queue, listen, next } = connect(target.url);
  const name = await queue();
  const replies = new Queue(unique('replies'));
  const exchange = new DirectExchange(unique('x'));
  await admin.declare(
    replies,
    exchange,
    ...['a/b', ''].map((key) => BindingBuilder.bind(replies).to(exchange).with(key)),
  );
  await listen(name, (text) => `re: ${text}`);
  const spring = await foreignChannel(target.url);
  const forms = [
    replies.name,
    `/${replies.name}`,
    `${exchange.name}/a/b`,
    `${exchange.name}/`,
    `direct://${exchange.name}/a/b`,
  ];
  for (const [index, replyTo] of forms.entries()) {
    spring.sendToQueue(name, Buffer.from(replyTo), {
      replyTo,
      contentType: 'text/plain',
      messageId: 'm',
      correlationId: index ? 'c' : undefined,
    });
    const { body, properties } = await next(replies.name);
    expect([String(body), properties.correlationId]).toEqual([`re: ${replyTo}`, index ? 'c' : 'm']);
  }
});

test('sends a result where sendTo says, and parks the message if it cannot', async () => {
  const { template, queue, listen, next, holds } = connect(target.url);
  const [good, bad, results] = [await queue(), await queue(), await queue()];
  await listen(good, { sendTo: `/${results}`, invoke: (n) => n + 1 });
  await listen(bad, { sendTo: `${unique('none')}/key`, invoke: (n) => n + 1 });
  for (const name of [bad, good]) await template.convertAndSend(name, 1);
  expect(await next(results)).toMatchObject({ body: Buffer.from('2'), properties: { persistent: true } });
  await holds(`${bad}.parked`, 1);
});

test('answers for a handler that has acknowledged its request by hand', async () => {
  const { template, queue, listen } = connect(target.url);
  const name = await queue();
  const invoke = (n, acknowledgment) => [acknowledgment.ack(), n * 2][1];
  await listen(name, { parameters: ['payload', 'acknowledgment'], invoke }, { ackMode: 'manual' });
  expect(await template.convertSendAndReceive('', name, 21)).toBe(42);
});
