import { gunzipSync, inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { BindingBuilder, FanoutExchange, HeadersExchange, Message, Queue } from '#client';
import { unique, useTarget } from '../../support/target.js';
import { connect, foreignChannel, proxyTo, range } from './setup.js';

const target = useTarget();

const codesOf = async (sends) => (await Promise.allSettled(sends)).map((result: any) => result.reason?.code ?? 'sent');

class City {
  name = '';
}

test('sends persistent JSON with a type and an id, and reads an instance back', async () => {
  const { template, queue } = connect(target.url);
  const name = await queue();
  const city = Object.assign(new City(), { name: 'Oslo' });
  await template.convertAndSend(name, city);
  await template.convertAndSend(name, city);
  const { body, properties } = (await template.receive(name))!;
  expect(String(body)).toBe('{"name":"Oslo"}');
  expect(properties).toMatchObject({
    persistent: true,
    contentType: 'application/json',
    headers: { __TypeId__: 'City' },
  });
  expect(properties.messageId).toMatch(/^[\da-f-]{36}$/);
  expect(await template.receiveAndConvert(name)).toStrictEqual(city);
  expect(await template.receiveAndConvert(name)).toBeNull();
  expect(await template.receive(name, { timeout: 20 })).toBeNull();
});

test('applies send options and post-processors', async () => {
  const { template, queue, next } = connect(target.url);
  const name = await queue();
  const headers = {
    text: 'é',
    small: 1,
    large: 2 ** 40,
    half: 0.5,
    yes: true,
    at: new Date(5000),
    list: [1, 'a'],
    table: { bytes: Buffer.of(1) },
  };
  const options = { priority: 3, expiration: 60_000, persistent: false, messageId: 'm', correlationId: 'c', headers };
  await template.convertAndSend('', name, 'text', options);
  expect((await next(name)).properties).toMatchObject(options);
  await template.convertAndSend(name, 'text', async (message) => {
    message.properties.setHeader('added', 'later');
    return message;
  });
  expect((await next(name)).properties.headers).toEqual({ added: 'later' });
});

test('leaves a message as it is, so that it can be sent twice', async () => {
  const { template, queue, next } = connect(target.url);
  const name = await queue();
  const message = new Message(Buffer.alloc(300_000, 7), { type: 'blob' });
  await Promise.all([template.send('', name, message), template.send('', name, message)]);
  const [first, second] = [await next(name), await next(name)];
  expect(first.body.equals(message.body)).toBe(true);
  expect(first.properties.messageId).not.toBe(second.properties.messageId);
  expect(message.properties.messageId).toBeUndefined();
});

test.each([
  [{ dealy: 5 }, /dealy.*delay/],
  [{ delay: 'soon' }, /delay.*soon/],
  [{ priority: 300 }, /priority/],
  [{ expiration: -1 }, /expiration/],
  [{ headers: { tags: new Set() } }, /tags/],
  [{ headers: { huge: 'x'.repeat(70_000) } }, /65536/],
  [{ messageId: 'x'.repeat(256) }, /messageId/],
])('refuses the bad option %#, and goes on sending', async (options, cause) => {
  const { template, queue, count } = connect(target.url);
  const name = await queue();
  await expect(template.convertAndSend('', name, 1, options as any)).rejects.toThrow(cause);
  await template.convertAndSend(name, 2);
  expect(await count(name)).toBe(1);
});

test('rejects the one unroutable message among 100, alone', async () => {
  const { template, queue, count } = connect(target.url);
  const name = await queue();
  const codes = await codesOf(range(100).map((n) => template.convertAndSend(n === 42 ? unique('nowhere') : name, n)));
  expect(codes).toEqual(range(100).map((n) => (n === 42 ? 'UNROUTABLE' : 'sent')));
  expect(await count(name)).toBe(99);
  await template.convertAndSend('', unique('nowhere'), 1, { mandatory: false });
});

test.for([
  ['payload', 'a\ud83d', {}, 'The payload holds half of a character'],
  ['header', 'a', { headers: { note: '\ud83d' } }, 'The header note holds half of a character'],
  ['id', 'a', { messageId: '\ud83d' }, 'The messageId holds half of a character'],
  ['long id', 'a', { correlationId: 'é'.repeat(128) }, 'takes 256 bytes in UTF-8, and the limit is 255'],
])('refuses a %s that would not arrive as it is', async ([, payload, options, reason]) => {
  const { template, queue } = connect(target.url);
  await expect(template.convertAndSend('', await queue(), payload, options)).rejects.toThrow(reason);
});

test('sends with one id and different bodies do not wait for each other', async () => {
  const proxy = await proxyTo(target.url);
  const { template, queue } = connect(proxy.url);
  const name = await queue();
  await template.convertAndSend(name, 'first');
  const chunks = [];
  proxy.inspect = (chunk) => chunks.push(chunk.toString('latin1')) > 0;
  await Promise.all(['placed', 'paid'].map((event) => template.convertAndSend('', name, event, { messageId: '7' })));
  expect(chunks.find((chunk) => chunk.includes('placed'))).toContain('paid');
});

test.for([1, 5])('tells apart returned messages from routed ones with the same id, and %i bodies', async (bodies) => {
  const { admin, template } = connect(target.url);
  const exchange = new HeadersExchange(unique('x'));
  const queue = new Queue(unique('q'));
  await admin.declare(exchange, queue, BindingBuilder.bind(queue).to(exchange).where('even').matches(true));
  const sends = range(10).map((n) =>
    template.convertAndSend(exchange.name, '', n % bodies, { messageId: 'same', headers: { even: n % 2 === 0 } }),
  );
  expect(await codesOf(sends)).toEqual(range(10).map((n) => (n % 2 ? 'UNROUTABLE' : 'sent')));
});

test('rejects sends to a missing exchange alone: the others arrive once, in order, and listeners notice nothing', async () => {
  const { template, queue, listen, events } = connect(target.url);
  const name = await queue();
  const seen = [];
  await listen(name, (n) => seen.push(n));
  const missing = unique('missing');
  const codes = await codesOf(range(300).map((n) => template.convertAndSend(n % 3 === 1 ? missing : '', name, n)));
  expect(codes).toEqual(range(300).map((n) => (n % 3 === 1 ? 'NOT_FOUND' : 'sent')));
  await expect.poll(() => seen).toEqual(range(300).filter((n) => n % 3 !== 1));
  expect([...events.lost, ...events.consumerCancelled]).toEqual([]);
});

test('finds the refused send when an exchange goes missing under a full channel', async () => {
  const { admin, template, queue, listen } = connect(target.url);
  const name = await queue();
  const exchange = new FanoutExchange(unique('x'));
  await admin.declare(exchange, BindingBuilder.bind(new Queue(name)).to(exchange));
  await Promise.all([template.convertAndSend(exchange.name, '', -1), template.convertAndSend(name, -1)]);
  await (await foreignChannel(target.url)).deleteExchange(exchange.name);
  const padding = 'x'.repeat(2000);
  const codes = await codesOf(
    range(3000).map((n) => template.convertAndSend(n === 5 ? exchange.name : '', name, { n, padding })),
  );
  expect(codes).toEqual(range(3000).map((n) => (n === 5 ? 'NOT_FOUND' : 'sent')));
  const seen = new Set();
  await listen(name, (payload) => void seen.add(payload.n));
  await expect.poll(() => seen.size).toBe(3000);
});

test('rejects a send that a full queue nacks', async () => {
  const { template, queue } = connect(target.url);
  const name = await queue({ maxLength: 1, overflow: 'reject-publish' });
  await template.convertAndSend(name, 1);
  await expect(template.convertAndSend(name, 2)).rejects.toMatchObject({ code: 'NACKED' });
});

test('delivers 10,000 sends that nobody awaited before closing', async () => {
  const { factory, template, queue } = connect(target.url);
  const name = await queue();
  for (const n of range(10_000))
    void template.convertAndSend(name, n, n % 100 ? undefined : async (message) => message);
  await factory.close();
  expect(await connect(target.url).count(name)).toBe(10_000);
  await expect(template.convertAndSend(name, 1)).rejects.toMatchObject({ code: 'CLOSED' });
});

test('does not send once the signal has fired', async () => {
  const { template, queue, count } = connect(target.url);
  const name = await queue();
  await expect(template.convertAndSend('', name, 1, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'ABORTED',
  });
  await template.convertAndSend(name, 2);
  expect(await count(name)).toBe(1);
});

test('waits for a message, and leaves an auto-delete queue alone', async () => {
  const { template, queue, count } = connect(target.url);
  const name = await queue({ autoDelete: true });
  const received = template.receiveAndConvert(name, { timeout: 20_000 });
  await template.convertAndSend(name, 'late');
  expect(await received).toBe('late');
  expect(await count(name)).toBe(0);
  await expect(template.receive(unique('none'))).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('parks what receiveAndConvert cannot convert, and rejects', async () => {
  const { template, queue, next, count } = connect(target.url);
  const name = await queue();
  await template.send('', name, new Message(Buffer.from('{broken'), { contentType: 'application/json' }));
  await expect(template.receiveAndConvert(name)).rejects.toMatchObject({ code: 'CONVERSION_FAILED' });
  expect(String((await next(`${name}.parked`)).body)).toBe('{broken');
  expect(await count(name)).toBe(0);
});

test.each([
  ['gzip', gunzipSync],
  ['deflate', inflateSync],
])('compresses with %s, in order', async (compression, expand) => {
  const { template, queue, next, listen } = connect(target.url, { template: { compression } });
  const name = await queue();
  await Promise.all(
    range(22).map((n) => template.convertAndSend(name, { n, padding: 'x'.repeat(n % 2 ? 200_000 : 0) })),
  );
  const { body, properties } = await next(name);
  expect(JSON.parse(String(expand(body)))).toEqual({ n: 0, padding: '' });
  expect(properties).toMatchObject({
    contentEncoding: `${compression}, UTF-8`,
    headers: { springAutoDecompress: true },
  });
  expect(await template.receiveAndConvert(name)).toMatchObject({ n: 1 });
  const seen = [];
  await listen(name, ({ n }) => void seen.push(n));
  await expect.poll(() => seen).toEqual(range(22).slice(2));
});

test('runs interceptors around sending and handling, the first outermost', async () => {
  const calls = [];
  const interceptor = (id) => ({
    async aroundSend({ message }, next) {
      message.properties.setHeader('last', id);
      await next();
    },
    async aroundHandle({ messages, attempt }, next) {
      calls.push(`${id} in ${messages[0].properties.getHeader('last')} ${attempt}`);
      await next();
      calls.push(`${id} out`);
    },
  });
  const { template, queue, listen } = connect(target.url, { interceptors: [interceptor('a'), interceptor('b')] });
  const name = await queue();
  await listen(name, (text) => void calls.push(text));
  await template.convertAndSend(name, 'handled');
  await expect.poll(() => calls).toEqual(['a in b 1', 'b in b 1', 'handled', 'b out', 'a out']);
});
