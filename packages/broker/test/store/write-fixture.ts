// Writes the fixture of the present format. A fixture that a release has shipped with is never written again.
//   node --conditions=springhare-source --import tsx packages/broker/test/store/write-fixture.ts
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type GetMessage } from 'amqplib';
import { Broker } from '../../src/index.js';
import { FORMAT_VERSION } from '../../src/store/directory.js';
import { clockAt, FIXTURES, LARGE_BODY, MINUTE, PROPERTIES, WRITTEN_AT } from './fixture-story.js';

const dataDir = join(FIXTURES, `format-${FORMAT_VERSION}`);
mkdirSync(dataDir);

const vhost = 'shop';
const binding = (source: string, destination: string, routing_key = '', destination_type = 'queue') => ({
  vhost,
  source,
  destination,
  destination_type,
  routing_key,
});
const definitions = {
  vhosts: [{ name: vhost, description: 'The shop', tags: ['eu'] }],
  users: [{ name: 'app', password: 'secret', tags: ['monitoring'] }],
  permissions: [{ user: 'app', vhost, configure: '^$', write: '.*', read: '.*' }],
  topic_permissions: [{ user: 'app', vhost, exchange: 'events', write: '^order', read: '.*' }],
  policies: [{ vhost, name: 'bury', pattern: '^expiring$', definition: { 'dead-letter-exchange': 'dead' } }],
  exchanges: [
    { vhost, name: 'events', type: 'topic' },
    { vhost, name: 'inner', type: 'headers', internal: true, auto_delete: true },
    { vhost, name: 'dead', type: 'fanout' },
    { vhost, name: 'later', type: 'x-delayed-message', arguments: { 'x-delayed-type': 'direct' } },
  ],
  queues: [
    ...['plain', 'copy-1', 'copy-2', 'dead', 'due'].map((name) => ({ vhost, name })),
    { vhost, name: 'priority', arguments: { 'x-max-priority': 5 } },
    { vhost, name: 'quorum', arguments: { 'x-queue-type': 'quorum' } },
    { vhost, name: 'expiring', arguments: { 'x-message-ttl': 10 * MINUTE } },
  ],
  bindings: [
    binding('events', 'copy-1', 'order.#'),
    binding('events', 'inner', '#', 'exchange'),
    { ...binding('inner', 'copy-2'), arguments: { 'x-match': 'any', number: 7 } },
    binding('dead', 'dead'),
    binding('later', 'due', 'key'),
  ],
};

const broker = await Broker.start({ port: 0, dataDir, definitions, clock: clockAt(WRITTEN_AT) });
const connection = await connect(`amqp://app:secret@127.0.0.1:${broker.port}/${vhost}`);
connection.on('error', () => {});
const channel = await connection.createConfirmChannel();
const send = (queue: string, body: string, options = {}) =>
  channel.sendToQueue(queue, Buffer.from(body), { persistent: true, ...options });
const get = async (queue: string) => (await channel.get(queue)) as GetMessage;

for (const body of ['unacked', 'acked', 'waiting']) send('plain', body);
channel.publish('events', 'order.placed', Buffer.from('shared'), PROPERTIES);
for (const priority of [1, 5, 3]) send('priority', `priority ${priority}`, { priority });
send('quorum', 'returned twice');
send('expiring', 'rejected');
send('expiring', 'own ttl', { expiration: 5 * MINUTE });
send('expiring', 'queue ttl', { BCC: ['hidden'] });
for (const minutes of [20, 2]) {
  channel.publish('later', 'key', Buffer.from(`${minutes} minutes`), { headers: { 'x-delay': minutes * MINUTE } });
}
channel.sendToQueue('plain', LARGE_BODY, { persistent: true });
await channel.waitForConfirms();

await get('plain');
channel.ack(await get('plain'));
for (const _ of [1, 2]) channel.nack(await get('quorum'));
channel.reject(await get('expiring'), false);
await channel.checkQueue('plain');
await broker.close();
rmSync(join(dataDir, 'lock.mdb'));
