import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { connect } from 'amqplib';
import { expect, test } from 'vitest';
import { Broker, type ExchangeType } from '../../src/index.js';
import { closeText, startBroker } from './support.js';

const [cert, key] = ['cert', 'key'].map((name) => readFileSync(new URL(`fixtures/${name}.pem`, import.meta.url)));
const handles = () => process.getActiveResourcesInfo().filter((name) => name.startsWith('TCP')).length;

test('closing tells clients why, and leaves no socket', async () => {
  const before = handles();
  const { broker, wire } = await startBroker();
  const [open, silent] = [await wire(), await wire(false)];
  await once(silent.socket, 'connect');
  await broker.close();
  expect(await closeText(open)).toBe("CONNECTION_FORCED - broker forced connection closure with reason 'shutdown'");
  await expect.poll(handles).toBeLessThanOrEqual(before);
});

test.for([
  ['port', '--port'],
  ['stompPort', '--stomp-port'],
  ['managementPort', '--management-port'],
] as const)('a %s in use is one line that names %s, and nothing stays open', async ([option, flag]) => {
  const { broker } = await startBroker();
  const before = handles();
  await expect(Broker.start({ port: 0, [option]: broker.port })).rejects.toThrow(
    `Port ${broker.port} on 127.0.0.1 is in use: choose another with ${flag}, or the ${option} option.`,
  );
  await expect.poll(handles).toBeLessThanOrEqual(before);
});

test('a limit out of range is refused by name', async () => {
  await expect(Broker.start({ port: 0, frameMax: 4096 })).rejects.toThrow('frameMax must be a whole number from 8192');
});

test('serves TLS', async () => {
  const { broker } = await startBroker({ tls: { port: 0, cert, key } });
  const connection = await connect(broker.tlsUrl!, { ca: [cert] });
  const channel = await connection.createChannel();
  const { queue } = await channel.assertQueue('');
  channel.sendToQueue(queue, Buffer.alloc(300_000, 'secret'));
  expect(((await channel.get(queue)) as any).content.equals(Buffer.alloc(300_000, 'secret'))).toBe(true);
  await connection.close();
});

test('with a CA, TLS clients must show a certificate', async () => {
  const { broker } = await startBroker({ tls: { port: 0, cert, key, ca: cert } });
  await expect(connect(broker.tlsUrl!, { ca: [cert] })).rejects.toThrow();
  await (await connect(broker.tlsUrl!, { ca: [cert], cert, key })).close();
});

test('an anonymous login is guest', async () => {
  const { broker, wire } = await startBroker();
  await (await wire(false)).handshake({ mechanism: 'ANONYMOUS', response: '' });
  expect([...broker.model.sessions].map(({ user }) => user)).toEqual(['guest']);
});

test('a stream is refused by name', async () => {
  const client = await (await startBroker()).wire();
  client.send(1, 'queue.declare', { queue: 's', durable: true, arguments: { 'x-queue-type': 'stream' } });
  expect(await closeText(client)).toMatch(/^NOT_IMPLEMENTED - .* no queue type 'stream'/);
});

test('a requeued message returns to its old place, marked redelivered', async () => {
  const { channel, publish } = await (await startBroker()).client();
  await channel.assertQueue('q');
  for (const body of 'abc') await publish('', 'q', body);
  const get = async () => (await channel.get('q')) as any;
  for (const message of [await get(), await get()].reverse()) channel.reject(message, true);
  const again = [await get(), await get(), await get()];
  expect(again.map(({ content, fields }) => `${content} ${fields.redelivered}`)).toEqual([
    'a true',
    'b true',
    'c false',
  ]);
});

test('declaring a queue again keeps its messages and consumers, unless the arguments differ', async () => {
  const { channel, publish } = await (await startBroker()).client();
  await channel.assertQueue('q', { maxLength: 9 });
  await channel.prefetch(1);
  await channel.consume('q', () => {});
  for (const body of 'ab') await publish('', 'q', body);
  expect(await channel.assertQueue('q', { maxLength: 9 })).toEqual({ queue: 'q', messageCount: 1, consumerCount: 1 });
  await expect(channel.assertQueue('q', { maxLength: 8 })).rejects.toMatchObject({ code: 406 });
});

const byLength: ExchangeType = {
  name: 'x-length',
  create() {
    const bindings = new Set<any>();
    return {
      bind(binding) {
        if (!/^\d+$/.test(binding.routingKey)) throw new Error('the key must be a length');
        bindings.add(binding);
      },
      unbind: (binding) => bindings.delete(binding),
      route(routingKey, { body }) {
        if (routingKey === 'crash') throw new Error('a bug in the plug-in');
        return [...bindings].filter((binding) => Number(binding.routingKey) === body.length);
      },
    };
  },
};

test('an exchange type of your own routes, also behind a delay, and can refuse a binding', async () => {
  const { clock, client, queue } = await startBroker({ exchangeTypes: [byLength] });
  const { channel, publish } = await client();
  await channel.assertQueue('q');
  await channel.assertExchange('now', 'x-length');
  await channel.assertExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'x-length' } });
  for (const exchange of ['now', 'later']) {
    await channel.bindQueue('q', exchange, '3');
    for (const body of ['one', 'three']) await publish(exchange, '', body, { headers: { 'x-delay': 500 } });
  }
  clock.advance(500);
  expect([queue('q').messageCount, queue('q').messageBytes]).toEqual([2, 6]);
  await expect(channel.bindQueue('q', 'now', 'long')).rejects.toThrow('PRECONDITION_FAILED - the key must be a length');
});

test('an exchange type that throws while routing costs the publisher its connection, and is logged', async () => {
  const { client, log } = await startBroker({ exchangeTypes: [byLength] });
  const { connection, channel, publish } = await client();
  await channel.assertExchange('x', 'x-length');
  const failure = once(connection, 'error');
  await expect(publish('x', 'crash', '')).rejects.toThrow();
  expect((await failure)[0].code).toBe(541);
  expect(log.error.splice(0)).toEqual([expect.stringContaining('a bug in the plug-in')]);
  await (await client()).publish('x', '', '');
});

test('an exchange type cannot take a name that is taken', async () => {
  const exchangeTypes = [{ ...byLength, name: 'topic' }];
  await expect(Broker.start({ port: 0, exchangeTypes })).rejects.toThrow("already an exchange type named 'topic'");
});

test('inspecting a broker shows no password', async () => {
  const password = 'correct-horse';
  const definitions = {
    users: [{ name: 'ann', password, tags: [] }],
    permissions: [{ user: 'ann', vhost: '/', configure: '.*', write: '.*', read: '.*' }],
  };
  const { broker, client } = await startBroker({ definitions });
  await client(broker.url.replace('//', `//ann:${password}@`));
  const shown = inspect(broker, { depth: null });
  expect(shown).toContain("'ann'");
  expect(shown).not.toContain(password);
});
