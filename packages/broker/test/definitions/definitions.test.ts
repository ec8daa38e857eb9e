import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import type { Access } from '../../src/access/index.js';
import { exportDefinitions, importDefinitions } from '../../src/definitions/index.js';
import type { Broker } from '../../src/index.js';
import { openChannel, startBroker, takeAll } from '../store/brokers.js';
import { scratchDirectory, silent } from '../store/support.js';
import { fileOf } from './support.js';

const REAL_EXPORT = fileURLToPath(new URL('./fixtures/rabbitmq-4.2.5.json', import.meta.url));
const real = JSON.parse(readFileSync(REAL_EXPORT, 'utf8'));
const SECTIONS = ['users', 'vhosts', 'permissions', 'topic_permissions', 'policies', 'queues', 'exchanges', 'bindings'];

function contextOf({ model }: Broker) {
  return { model, access: model.access as Access };
}

function exported(broker: Broker, vhost?: string): any {
  return exportDefinitions(contextOf(broker), vhost);
}

function importInto(broker: Broker, json: object, vhost?: string) {
  return importDefinitions({ json, warnings: [] }, contextOf(broker), { vhost });
}

function expectSameDefinitions(actual: any, expected: any) {
  for (const section of SECTIONS) expect(new Set(actual[section]), section).toEqual(new Set(expected[section]));
}

function login(broker: Broker, username: string, password: string, vhost: string) {
  return openChannel({ hostname: '127.0.0.1', port: broker.port, username, password, vhost });
}

describe("RabbitMQ's own export", () => {
  test('is exported again as it came, also after a restart without it', async () => {
    const dataDir = scratchDirectory();
    for (const definitions of [REAL_EXPORT, REAL_EXPORT, undefined]) {
      const broker = await startBroker({ definitions, dataDir });
      expectSameDefinitions(exported(broker), real);
      await broker.close();
    }
  });

  test('lets its users in, whichever hash they have, and only into their vhosts', async () => {
    const broker = await startBroker({ definitions: REAL_EXPORT });
    await login(broker, 'checkout', 'pässword-1', 'shop');
    await login(broker, 'admin', 'password-2', 'ledger');
    await login(broker, 'legacy', 'password-3', 'shop');
    await expect(login(broker, 'admin', 'password-1', 'ledger')).rejects.toThrow(/ACCESS_REFUSED/);
    await expect(login(broker, 'certificate-only', '', 'shop')).rejects.toThrow(/ACCESS_REFUSED/);
    await expect(login(broker, 'legacy', 'password-3', 'ledger')).rejects.toThrow();
  });

  test('routes by its bindings and policies, within its permissions', async () => {
    const broker = await startBroker({ definitions: REAL_EXPORT });
    const { channel } = await login(broker, 'checkout', 'pässword-1', 'shop');
    for (const body of ['1', '2', '3']) channel.publish('orders', 'order.placed.eu', Buffer.from(body));
    channel.publish('orders', 'order.unknown', Buffer.from('unroutable'));
    await channel.waitForConfirms();
    await expect(channel.get('lost')).rejects.toThrow("read access to queue 'lost' in vhost 'shop' refused");

    const other = (await login(broker, 'checkout', 'pässword-1', 'shop')).channel;
    other.publish('orders', 'refund', Buffer.from(''));
    expect(String((await once(other, 'error'))[0])).toContain("write access to topic 'refund' in exchange 'orders'");

    const admin = (await login(broker, 'admin', 'password-2', 'shop')).channel;
    const bodies = async (queue: string) => (await takeAll(admin, queue)).map(({ content }) => String(content)).sort();
    expect(await bodies('orders.placed')).toEqual(['2', '3']);
    expect(await bodies('lost')).toEqual(['1', 'unroutable']);
  });
});

test("one vhost's export goes into another vhost, or makes its own at start", async () => {
  const broker = await startBroker({ definitions: REAL_EXPORT });
  const shop = exported(broker, 'shop');
  await importInto(broker, { vhosts: [{ name: 'copy' }] });
  await importInto(broker, shop, 'copy');
  expectSameDefinitions(exported(broker, 'copy'), shop);
  expect(exported(await startBroker({ definitions: shop }), 'shop')).toEqual(shop);
});

test('exclusive queues and their bindings are not exported', async () => {
  const broker = await startBroker({});
  const { channel } = await openChannel(broker.url);
  await channel.assertQueue('mine', { exclusive: true });
  await channel.bindQueue('mine', 'amq.direct', 'key');
  expect(exported(broker)).toMatchObject({ queues: [], bindings: [], exchanges: [] });
});

test('a file as people type it works like a clean one', async () => {
  const typed = {
    Queues: [{ Name: 'q', Durable: 'False', autoDelete: null, Arguments: { 'X-Message-TTL': '5', Note: '5' } }],
    exchanges: [{ name: 'x', type: 'Topic' }],
    bindings: [{ source: 'x', destination: 'q', destination_type: 'Queue', routing_key: 7 }],
    policies: [{ name: 'p', pattern: 'q', apply_to: 'Queues', priority: '2', definition: { 'Max-Length': '3' } }],
    users: [{ name: 'u', password: 1234, tags: 'Monitoring, team' }],
  };
  const text = `\ufeff\r\n${JSON.stringify(typed, null, '\t').replaceAll('\n', '\r\n')}\r\n`;
  const broker = await startBroker({ definitions: fileOf(text) });
  expect(exported(broker)).toMatchObject({
    queues: [
      { name: 'q', vhost: '/', durable: false, auto_delete: false, arguments: { 'x-message-ttl': 5, Note: '5' } },
    ],
    exchanges: [{ type: 'topic', durable: true }],
    bindings: [{ routing_key: '7' }],
    policies: [{ 'apply-to': 'queues', priority: 2, definition: { 'max-length': 3 } }],
    users: [{ name: 'guest' }, { tags: ['monitoring', 'team'] }],
  });
  expect(broker.model.access.authenticate('u', '1234', '127.0.0.1')).toBe(true);
});

const queue = { name: 'q', vhost: 'new' };
const binding = { vhost: 'new', source: 'amq.direct', destination: 'first', destination_type: 'queue' };

test.each<[object, string]>([
  [{ queues: {} }, "'queues' must be a list"],
  [{ queues: ['q'] }, 'queues[0]: expected a JSON object'],
  [{ queues: [{ vhost: '/' }] }, "queues[0]: 'name' is missing"],
  [{ queues: [{ ...queue, durable: 'maybe' }] }, "queues[0] 'q': 'durable' must be true or false"],
  [{ queues: [{ ...queue, durable: true, Durable: false }] }, "'durable' and 'Durable' are the same setting"],
  [{ queues: [{ ...queue, name: 'q'.repeat(256) }] }, "'name' is longer than 255 bytes"],
  [{ queues: [{ ...queue, vhost: 'nowhere' }] }, "queues[0] 'q': there is no vhost 'nowhere'"],
  [{ queues: [{ ...queue, arguments: { 'x-message-ttl': -1 } }] }, "queues[0] 'q': invalid arg 'x-message-ttl'"],
  [{ queues: [{ ...queue, arguments: { 'x-queue-type': 'stream' } }] }, "the queue type 'stream' is not implemented"],
  [{ queues: [{ ...queue, arguments: { 'x-expires': 1, 'X-Expires': 2 } }] }, "'x-expires' is given in two spellings"],
  [{ exchanges: [{ name: 'x', type: 'x-random' }] }, "exchanges[0] 'x': unknown exchange type 'x-random'"],
  [{ bindings: [binding, { ...binding, destination: 'gone' }] }, "bindings[1]: no queue 'gone' in vhost 'new'"],
  [
    { permissions: [{ user: 'x', vhost: '/', configure: '', write: '', read: '' }] },
    "permissions[0]: there is no user 'x'",
  ],
  [{ policies: [{ name: 'ha', pattern: '', definition: { 'ha-mood': 'all' } }] }, "policies[0] 'ha': 'ha-mood' is not"],
  [{ parameters: [{ name: 's', component: 'other' }] }, "parameters[0] 's': the component 'other' is not implemented"],
])('refuses %j, and applies nothing', async (mistake, message) => {
  const broker = await startBroker({});
  const before = exported(broker);
  const sound = { vhosts: [{ name: 'new' }], users: [{ name: 'guest' }], queues: [{ name: 'first', vhost: 'new' }] };
  await expect(importInto(broker, { ...sound, ...mistake })).rejects.toThrow(message);
  expect(exported(broker)).toEqual(before);
});

test.each<[string | Buffer, RegExp]>([
  [
    '{"users": [\n{"name": "a",\n"password": hunter2}]\n}',
    /definitions\.json: it is not valid JSON: line 3: expected a value, such as text in double quotes$/,
  ],
  ['{"users": [\n{"password": "hunter2",}]}', /not valid JSON: line 2: JSON allows no comma after the last item$/],
  ['', /not valid JSON: it ends too soon$/],
  [Buffer.from('\ufeff{}', 'utf16le'), /not UTF-8 text; save it as UTF-8$/],
])('says what is wrong with the file %j, without quoting it', async (content, message) => {
  await expect(startBroker({ definitions: fileOf(content) })).rejects.toThrow(message);
});

test('warns of a misspelt key, and of a queue that exists with other settings', async () => {
  const warnings: string[] = [];
  const logger = { ...silent, warn: (message: string) => warnings.push(message) };
  const broker = await startBroker({ logger, definitions: real });
  expect(warnings).toEqual([]);
  await importInto(broker, { queues: [{ name: 'tasks', durable: false, argumens: {} }] });
  expect(warnings).toEqual([
    expect.stringContaining("queues[0] 'tasks': 'argumens' is not a known key"),
    expect.stringContaining("queues[0] 'tasks': kept as it was (inequivalent arg 'durable'"),
  ]);
});

test.each([
  [['administrator'], ['own']],
  [[], ['guest', 'own']],
])('definitions with a user tagged %j and no guest leave the users %j', async (tags, names) => {
  const broker = await startBroker({ definitions: { users: [{ name: 'own', password: 'secret', tags }] } });
  expect(exported(broker).users.map(({ name }: any) => name)).toEqual(names);
});
