import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openChannel, startBroker } from '../store/brokers.js';
import { scratchDirectory } from '../store/support.js';
import { startManaged } from './support.js';

test('a broker starts from an export of 3.0, and its user logs in', async () => {
  const definitions = fileURLToPath(new URL('./fixtures/rabbitmq-3.0.json', import.meta.url));
  const { broker, warnings } = await startManaged({ definitions });
  const { channel } = await openChannel(broker.url.replace('//', '//olduser:secret@'));
  expect(await channel.checkQueue('repro.jobs')).toMatchObject({ messageCount: 0 });
  expect(warnings).toEqual([]);
});

test("rabbitmqctl's export gives no warning", async () => {
  const flags = { vhost: '/', durable: true, auto_delete: false };
  const { api, warnings } = await startManaged({
    definitions: {
      rabbitmq_version: '4.2.5',
      vhosts: [
        { name: '/', limits: [], metadata: { description: '', tags: [], protected_from_deletion: false } },
        { name: 'open', limits: { 'max-queues': -1 }, tracing: false, metadata: { default_queue_type: 'undefined' } },
      ],
      parameters: [{ vhost: 'open', component: 'vhost-limits', name: 'limits', value: { 'max-queues': -1 } }],
      global_parameters: [{ name: 'cluster_tags', value: [] }],
      exchanges: [{ ...flags, name: 'amq.rabbitmq.log', type: 'topic', arguments: {} }],
      queues: [
        { ...flags, name: 'a', type: 'quorum', arguments: { 'x-queue-type': 'quorum' } },
        { ...flags, name: 'b', type: 'rabbit_classic_queue', arguments: {} },
        { ...flags, name: 'c', type: 'classic', arguments: { 'x-queue-type': 'undefined' } },
      ],
    },
  });
  expect((await api.read('/queues')).map(({ type }) => type)).toEqual(['quorum', 'classic', 'classic']);
  expect(warnings).toEqual([]);
});

test.each([
  [{ password_hash: 'hunter22' }, 'has 6 bytes'],
  [{ password_hash: 'hunter22!' }, 'is not base64'],
  [{ password_hash: 'hunter22', hashing_algorithm: 'bcrypt' }, "'bcrypt' is not one of"],
])('a user with %j is loaded with a warning that hides the hash', async (hash, cause) => {
  const permissions = [{ user: 'u', configure: '', write: '', read: '' }];
  const definitions = { users: [{ name: 'u', tags: 'monitoring', ...hash }], permissions };
  const { broker, api, warnings } = await startManaged({ definitions });
  expect(await api.read('/users/u')).toMatchObject({ password_hash: '', tags: ['monitoring'] });
  expect(warnings).toEqual([expect.stringMatching(`users.0. 'u': loaded without the file's password.*${cause}`)]);
  expect(warnings[0]).not.toContain('hunter');
  await expect(openChannel(broker.url.replace('//', '//u:hunter22@'))).rejects.toThrow('ACCESS_REFUSED');
});

test('one refusal names all that is not implemented, and nothing that only follows from it', async () => {
  const { api } = await startManaged();
  const stream = (name: string) => ({ name, arguments: { 'x-queue-type': 'stream' } });
  const { status, body } = await api.post('/definitions', {
    users: [{ name: 'u', limits: { 'max-channels': 5 } }],
    vhosts: [{ name: 'logs', default_queue_type: 'stream' }],
    parameters: [
      { name: 'p0', component: 'shovel', value: { 'src-exchange': 'amq.topic', 'dest-uri': 'amqp://u:hunter2@far' } },
      { name: 'p1', component: 'operator_policy', value: { definition: { overflow: 'reject-publish' } } },
      { name: 'p2', component: 'shovel', value: { 'src-queue': 'undeclared' } },
    ],
    policies: [{ name: 'ha', pattern: '', definition: { 'ha-mode': 'all', 'max-lenght': 1, ttl: 1 } }],
    exchanges: [{ name: 'x', type: 'x-random' }],
    queues: [stream('s'), stream('t'), { name: 'q' }, { name: 'in logs', vhost: 'logs' }],
    bindings: [
      { source: 'x', destination: 'q', destination_type: 'queue' },
      { source: 'amq.direct', destination: 's', destination_type: 'queue' },
    ],
  });
  expect(status).toBe(400);
  expect(body.reason.split(/; (?=\w+\[)/)).toEqual([
    "vhosts[0] 'logs': the default queue type 'stream' is not implemented; use classic or quorum",
    "queues[0] 's', queues[1] 't': the queue type 'stream' is not implemented",
    "parameters[0] 'p0', parameters[2] 'p2': shovels are not implemented, and no queue of the file holds this one's messages",
    "parameters[1] 'p1': operator policies are not implemented, and without 'overflow' messages may be dropped",
    "policies[0] 'ha': 'max-lenght', 'ttl' are not among the recognised policy settings",
    "exchanges[0] 'x': unknown exchange type 'x-random'",
    "users[0] 'u': 'limits' are not implemented",
    "policies[0] 'ha': mirroring is not implemented",
  ]);
  expect(await api.names('/queues')).toEqual([]);
});

test('what no message depends on is left out, with one warning', async () => {
  const { api, warnings } = await startManaged({
    definitions: {
      users: [{ name: 'u', limits: { 'max-channels': 5 } }],
      vhosts: [{ name: 'v', tracing: true }],
      parameters: [
        { vhost: 'v', component: 'vhost-limits', name: 'limits', value: { 'max-queues': 9 } },
        { component: 'federation-upstream', name: 'far', value: { uri: 'amqp://u:hunter2@far' } },
        { component: 'shovel', name: 'out', value: { 'src-queue': 'q', 'dest-uri': 'amqp://u:hunter2@far' } },
        { component: 'operator_policy', name: 'cap', value: { pattern: '', definition: { 'max-length': 9 } } },
      ],
      policies: [
        { name: 'f', pattern: '', definition: { 'federation-upstream': 'far', 'ha-mode': 'exactly', 'ha-params': 2 } },
      ],
      queues: [{ name: 'q' }],
      bindings: [{ source: 'amq.rabbitmq.log', destination: 'q', destination_type: 'queue' }],
    },
  });
  expect(await api.names('/vhosts')).toEqual(['/', 'v']);
  expect(warnings).toEqual([
    "Definitions, left out: users[0] 'u', parameters[0] 'limits': 'limits' are not implemented; " +
      "vhosts[0] 'v': 'tracing' is not implemented; " +
      "policies[0] 'f', parameters[1] 'far': federation is not implemented; " +
      "policies[0] 'f': mirroring is not implemented; " +
      "bindings[0]: logging to 'amq.rabbitmq.log' is not implemented; " +
      "parameters[2] 'out': shovels are not implemented, so messages wait in the source queue; " +
      "parameters[3] 'cap': operator policies are not implemented.",
  ]);
});

test('a mirroring policy still shields classic queues from a lower one, and only an import can set it', async () => {
  const dataDir = scratchDirectory();
  const mirroring = { name: 'ha', pattern: '', priority: 1, definition: { 'ha-mode': 'all' } };
  const definitions = {
    policies: [mirroring, { name: 'ttl', pattern: '', definition: { 'message-ttl': 1 } }],
    queues: [{ name: 'classic' }, { name: 'quorum', arguments: { 'x-queue-type': 'quorum' } }],
  };
  await (await startBroker({ dataDir, definitions })).close();
  const { api } = await startManaged({ dataDir });
  expect((await api.read('/queues')).map(({ policy }) => policy)).toEqual(['ha', 'ttl']);
  const { status, body } = await api.put('/policies/%2F/other', mirroring);
  expect([status, body.reason]).toEqual([400, "'ha-mode' is not among the recognised policy settings"]);
});

test('warns of each thing that RabbitMQ passes over in silence', async () => {
  const queues = [
    { name: 'typed', type: 'quorum' },
    { name: 'transient', durable: false, arguments: { 'x-queue-type': 'quorum' } },
    { name: 'typed', durable: false },
    ...Array.from({ length: 30 }, (_, index) => ({ name: `q${index}`, note: '' })),
  ];
  expect((await startManaged({ definitions: { queues } })).warnings).toEqual([
    expect.stringContaining("queues[0] 'typed': 'type' is ignored"),
    expect.stringContaining("queues[1] 'transient': left out"),
    expect.stringContaining("queues[22] 'q19' and 10 more: 'note' is not a known key"),
    expect.stringContaining("queues[2] 'typed': kept as it was"),
  ]);
});

test('64-bit integers in a policy and in arguments outlive a restart', async () => {
  const dataDir = scratchDirectory();
  const most = 2n ** 63n - 1n;
  const definitions = {
    policies: [{ name: 'p', pattern: '', definition: { 'max-length-bytes': most } }],
    queues: [{ name: 'q', arguments: { 'x-max-length': String(most) } }],
  };
  await (await startBroker({ dataDir, definitions })).close();
  const { text } = await (await startManaged({ dataDir })).api.get('/definitions');
  expect(text).toContain(`"max-length-bytes":${most}`);
  expect(text).toContain(`"x-max-length":${most}`);
});

test.each([
  [2 ** 63, '9223372036854776000'],
  [10n ** 20n - 1n, '99999999999999999999'],
  ['009007199254740993', '9007199254740993'],
])('a data directory opens with a policy of %s', async (limit, shown) => {
  const dataDir = scratchDirectory();
  const definitions = { policies: [{ name: 'p', pattern: '', definition: { 'max-length-bytes': limit } }] };
  await (await startBroker({ dataDir, definitions })).close();
  const { text } = await (await startManaged({ dataDir })).api.get('/policies');
  expect(text).toContain(`"max-length-bytes":${shown}}`);
});

test('keys that stand for comments are neither read nor refused', async () => {
  const queue = { name: 'q', _comment: 'a', __comment: 'b', _durable: false };
  const { api, warnings } = await startManaged({ definitions: { _queues: [{ name: 'off' }], queues: [queue] } });
  expect(await api.read('/queues')).toMatchObject([{ name: 'q', durable: true }]);
  expect(warnings.join()).toMatch(/'_durable' is not a known key.*'_queues' is not a known key/);
});
