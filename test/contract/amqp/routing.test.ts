import { once } from 'node:events';
import { expect, test } from 'vitest';
import { useSession } from './session.js';

const session = useSession();

test('a direct exchange matches the whole key, until it is unbound', async () => {
  const exchange = await session.exchange('direct');
  const queue = await session.boundQueue(exchange, 'a.*');
  for (const key of ['a.*', 'a.b', 'A.*']) await session.publish(exchange, key, key);
  await session.channel.unbindQueue(queue, exchange, 'a.*');
  await session.publish(exchange, 'a.*', 'late');
  expect(await session.texts(queue)).toEqual(['a.*']);
});

test('a fanout exchange gives each queue one copy, however often it is bound', async () => {
  const exchange = await session.exchange('fanout');
  const queues = [await session.boundQueue(exchange, 'a'), await session.boundQueue(exchange, 'b')];
  await session.channel.bindQueue(queues[0], exchange, 'c');
  await session.publish(exchange, 'other', 'once');
  for (const queue of queues) expect(await session.texts(queue)).toEqual(['once']);
});

const keys = ['', 'a', 'b', 'a.b', 'a.b.c', 'a.c', 'a.', '.', 'a..c'];

test.for([
  ['#', keys],
  ['', ['']],
  ['*', ['a', 'b']],
  ['a.#', ['a', 'a.b', 'a.b.c', 'a.c', 'a.', 'a..c']],
  ['a.*', ['a.b', 'a.c', 'a.']],
  ['*.*', ['a.b', 'a.c', 'a.', '.']],
  ['a.*.c', ['a.b.c', 'a..c']],
  ['a.#.c', ['a.b.c', 'a.c', 'a..c']],
  ['#.b.#', ['b', 'a.b', 'a.b.c']],
  ['#.#.*', keys.slice(1)],
  ['a*', []],
] as const)('the topic pattern "%s" matches %j', async ([pattern, expected]) => {
  const exchange = await session.exchange('topic');
  const queue = await session.boundQueue(exchange, pattern);
  await Promise.all(keys.map((key) => session.publish(exchange, key, key)));
  expect(await session.texts(queue)).toEqual(expected);
});

const headers = { none: {}, a: { a: 1 }, ab: { a: 1, b: 'two' }, text: { a: '1' }, x: { 'x-c': true } };

test.for([
  [{ a: 1, b: 'two' }, ['ab']],
  [{ 'x-match': 'any', a: 1, b: 'two' }, ['a', 'ab']],
  [{ 'x-match': 'all' }, Object.keys(headers)],
  [{ 'x-match': 'any' }, []],
  [{ a: { '!': 'long', value: 1 } }, ['a', 'ab']],
  [{ a: null }, ['a', 'ab', 'text']],
  [{ 'x-match': 'any', 'x-c': true }, []],
  [{ 'x-match': 'any-with-x', 'x-c': true, b: 'two' }, ['ab', 'x']],
  [{ 'x-match': 'all-with-x', 'x-c': true }, ['x']],
] as const)('the headers binding %j matches %j', async ([binding, expected]) => {
  const exchange = await session.exchange('headers');
  const queue = await session.boundQueue(exchange, '', binding);
  await Promise.all(Object.entries(headers).map(([name, headers]) => session.publish(exchange, '', name, { headers })));
  expect(await session.texts(queue)).toEqual(expected);
});

test('a headers exchange refuses an unknown x-match', async () => {
  const queue = await session.queue();
  expect(await session.refusal((channel) => channel.bindQueue(queue, 'amq.match', '', { 'x-match': 'some' }))).toBe(
    '406 PRECONDITION_FAILED - Invalid x-match field value <<"some">>; expected all, any, all-with-x, or any-with-x',
  );
});

test('a consistent-hash exchange keeps each key on one queue', async () => {
  const exchange = await session.exchange('x-consistent-hash');
  const queues = [await session.boundQueue(exchange, '10'), await session.boundQueue(exchange, '10')];
  await Promise.all(Array.from({ length: 80 }, (_, n) => session.publish(exchange, `key${n % 40}`, `${n % 40}`)));
  const [first, second] = [await session.texts(queues[0]), await session.texts(queues[1])];
  expect(first.length + second.length).toBe(80);
  expect(Math.min(first.length, second.length)).toBeGreaterThan(0);
  expect(first.filter((key) => second.includes(key))).toEqual([]);
});

test('a message crosses exchange bindings once, even in a cycle, and keeps its first exchange', async () => {
  const [outer, inner] = [await session.exchange('fanout'), await session.exchange('direct', { internal: true })];
  await session.channel.bindExchange(inner, outer, '');
  await session.channel.bindExchange(outer, inner, 'key');
  const queue = await session.boundQueue(inner, 'key');
  await session.publish(outer, 'key', 'through');
  await session.channel.unbindExchange(inner, outer, '');
  await session.publish(outer, 'key', 'cut off');
  expect((await session.drain(queue)).map((it) => it.fields)).toMatchObject([{ exchange: outer, routingKey: 'key' }]);
});

test('an internal exchange takes no publish', async () => {
  const exchange = await session.exchange('fanout', { internal: true });
  expect(await session.refusal((channel) => channel.publish(exchange, '', Buffer.of()))).toBe(
    `403 ACCESS_REFUSED - cannot publish to internal exchange '${exchange}' in vhost '/'`,
  );
});

test('an alternate exchange takes only what matched no binding', async () => {
  const alternateExchange = await session.exchange('fanout');
  const exchange = await session.exchange('direct', { alternateExchange });
  const rest = await session.boundQueue(alternateExchange);
  await session.boundQueue(exchange, 'bound');
  for (const key of ['bound', 'unbound']) await session.publish(exchange, key, key);
  expect(await session.texts(rest)).toEqual(['unbound']);
});

test('a mandatory message comes back when its alternate exchange is missing too', async () => {
  const exchange = await session.exchange('direct', { alternateExchange: 'missing' });
  const returned = once(session.channel, 'return');
  await session.publish(exchange, 'key', 'back', { mandatory: true });
  expect((await returned)[0].fields).toMatchObject({ replyCode: 312, exchange });
});

test('CC and BCC add routing keys, and BCC is removed', async () => {
  const queues = [await session.queue(), await session.queue(), await session.queue()];
  const [to, cc, bcc] = queues;
  await session.publish('', to, 'copy', { CC: [cc, to], BCC: [bcc] });
  for (const queue of queues) {
    const seen = (await session.drain(queue)).map((it) => [it.fields.routingKey, it.properties.headers]);
    expect(seen).toEqual([[to, { CC: [cc, to] }]]);
  }
});
