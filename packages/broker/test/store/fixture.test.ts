import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { GetMessage } from 'amqplib';
import { describe, expect, test } from 'vitest';
import type { Access } from '../../src/access/index.js';
import { exportDefinitions } from '../../src/definitions/index.js';
import { FORMAT_VERSION } from '../../src/store/directory.js';
import { openChannel, startBroker, takeAll } from './brokers.js';
import { clockAt, FIXTURES, LARGE_BODY, MINUTE, PROPERTIES, WRITTEN_AT } from './fixture-story.js';
import { scratchDirectory } from './support.js';

const fixtures = readdirSync(FIXTURES);

test('the present format has a fixture', () => {
  expect(fixtures).toContain(`format-${FORMAT_VERSION}`);
});

describe.each(fixtures)('the data directory %s', (fixture) => {
  async function openAfter(minutes: number) {
    const dataDir = scratchDirectory();
    cpSync(join(FIXTURES, fixture), dataDir, { recursive: true });
    const broker = await startBroker({ dataDir, clock: clockAt(WRITTEN_AT + minutes * MINUTE) });
    const { channel } = await openChannel(`amqp://app:secret@127.0.0.1:${broker.port}/shop`);
    const bodies = async (queue: string) => (await takeAll(channel, queue)).map(({ content }) => String(content));
    const first = async (queue: string) => (await channel.get(queue)) as GetMessage;
    return { model: broker.model, channel, bodies, first };
  }

  test('holds its definitions', async () => {
    const { model } = await openAfter(0);
    const access = model.access as Access;
    expect(access.authenticate('guest', 'guest', '::1')).toBe(true);
    expect(exportDefinitions({ model, access })).toMatchObject({
      vhosts: [{ name: '/' }, { name: 'shop', description: 'The shop', tags: ['eu'] }],
      users: [{ name: 'guest' }, { name: 'app', tags: ['monitoring'] }],
      permissions: [{ user: 'guest' }, { user: 'app', vhost: 'shop', configure: '^$', write: '.*', read: '.*' }],
      topic_permissions: [{ user: 'app', exchange: 'events', write: '^order' }],
      policies: [{ name: 'bury', pattern: '^expiring$', definition: { 'dead-letter-exchange': 'dead' } }],
      exchanges: [
        { name: 'events', type: 'topic' },
        { name: 'inner', type: 'headers', internal: true, auto_delete: true },
        { name: 'dead' },
        { name: 'later', arguments: { 'x-delayed-type': 'direct' } },
      ],
      queues: { length: 8 },
      bindings: [
        { source: 'events', destination: 'copy-1', routing_key: 'order.#' },
        { source: 'events', destination: 'inner', destination_type: 'exchange' },
        { source: 'inner', destination: 'copy-2', arguments: { 'x-match': 'any', number: 7 } },
        { source: 'dead' },
        { source: 'later' },
      ],
    });
  });

  test('holds its messages, with their order, properties and history', async () => {
    const { channel, bodies, first } = await openAfter(1);
    expect(
      (await takeAll(channel, 'plain')).map(({ content, fields }) => [String(content), fields.redelivered]),
    ).toEqual([
      ['unacked', true],
      ['waiting', false],
      [String(LARGE_BODY), false],
    ]);
    for (const queue of ['copy-1', 'copy-2']) {
      expect(await first(queue)).toMatchObject({
        content: Buffer.from('shared'),
        fields: { exchange: 'events', routingKey: 'order.placed' },
        properties: PROPERTIES,
      });
    }
    expect(await bodies('priority')).toEqual(['priority 5', 'priority 3', 'priority 1']);
    expect((await first('quorum')).properties.headers).toMatchObject({ 'x-delivery-count': 2 });
    expect((await first('dead')).properties.headers).toMatchObject({ 'x-death': [{ reason: 'rejected', count: 1 }] });
  });

  test.each([
    [1, [], ['rejected']],
    [6, ['2 minutes'], ['rejected', 'own ttl']],
    [21, ['2 minutes', '20 minutes'], ['rejected', 'own ttl', 'queue ttl']],
  ])('keeps its deadlines: after %i minutes %j are due, and %j dead', async (minutes, due, dead) => {
    const { bodies } = await openAfter(minutes);
    expect(await bodies('due')).toEqual(due);
    expect(await bodies('dead')).toEqual(dead);
  });
});
