import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import { commandFor } from '../cli/command.js';
import { useApi } from '../http/api.js';
import { useRemoteConsole } from './session.js';

const api = useApi();
const logIn = useRemoteConsole(api);
const springhare = commandFor(api);
const PATH = '/springhare/parked/~/q.parked';
const range = (length: number) => Array.from({ length }, (_, n) => `${n}`);
const bodies = async (queue: string) => (await api.take(queue)).map(({ payload }) => payload);

/** Every third message has another error. */
async function park(type: string, count: number) {
  await api.queue('q');
  await api.queue('q.parked', { 'x-queue-type': type, ...(type === 'quorum' && { 'x-delivery-limit': 2 }) });
  const channel = await (await api.connect()).createConfirmChannel();
  for (let n = 0; n < count; n++) {
    const error = n % 3 ? `Order ${n} not found` : 'Bad JSON';
    const headers = {
      'x-original-queue': 'q',
      'x-exception-message': error,
      'springhare-parked-at': 1_800_000_000_000 + n,
    };
    channel.sendToQueue('q.parked', Buffer.from(`${n}`), { headers, persistent: true });
  }
  await channel.waitForConfirms();
  return channel;
}

describe.for(['classic', 'quorum'])('in a %s queue', (type) => {
  it('groups by error, and no look loses or reorders a message', async () => {
    await park(type, 7);
    for (let look = 0; look < 4; look++) {
      expect(await (await logIn()).groups('q.parked')).toMatchObject({
        total: 7,
        groups: [
          {
            error: 'Order … not found',
            count: 4,
            original_queue: 'q',
            first_at: 1_800_000_000_001,
            last_at: 1_800_000_000_005,
          },
          { error: 'Bad JSON', count: 3 },
        ],
      });
    }
    expect(await bodies('q.parked')).toEqual(range(7));
  });

  it('replays no more of a group than was counted, and leaves the rest in order', async () => {
    await park(type, 7);
    const session = await logIn();
    const [{ id: group }] = (await session.groups('q.parked')).groups;
    expect((await session.read(`${PATH}?group=${group}&offset=1&limit=1`)).items).toMatchObject([
      { payload: '2', error: 'Order 2 not found' },
    ]);
    expect((await session.post(`${PATH}/replay`, { group, limit: 3, rate: 1000 })).body).toEqual({
      replayed: 3,
      failed: 0,
      reasons: [],
    });
    expect((await session.groups('q.parked')).total).toBe(4);
    expect([await bodies('q'), await bodies('q.parked')]).toEqual([
      ['1', '2', '4'],
      ['0', '3', '5', '6'],
    ]);
  });

  it('discards none that were parked after the count, though the counted ones have gone', async () => {
    const channel = await park(type, 3);
    const session = await logIn();
    const { mark, total: limit } = await session.groups('q.parked');
    await channel.purgeQueue('q.parked');
    for (const body of ['a', 'b']) channel.sendToQueue('q.parked', Buffer.from(body));
    await channel.waitForConfirms();
    await session.groups('q.parked');
    expect((await session.post(`${PATH}/discard`, { all: true, limit, mark })).body).toEqual({ discarded: 0 });
    await session.groups('q.parked');
    expect(await bodies('q.parked')).toEqual(['a', 'b']);
  });

  it('tells apart dead letters that differ only in a header', async () => {
    await api.queue('dead', { 'x-queue-type': type });
    await api.queue('q', { 'x-max-length': 0, 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' });
    const channel = await (await api.connect()).createChannel();
    for (const tenant of ['A', 'B']) channel.sendToQueue('q', Buffer.from('same'), { headers: { tenant } });
    await expect.poll(async () => (await channel.checkQueue('dead')).messageCount).toBe(2);
    const session = await logIn();
    await session.groups('dead');
    const { items } = await session.read('/springhare/parked/~/dead');
    const { body } = await session.post('/springhare/parked/~/dead/discard', { ids: [items[1].id] });
    expect(body).toEqual({ discarded: 1 });
    expect(await api.take('dead')).toMatchObject([{ properties: { headers: { tenant: 'A' } } }]);
  });

  it('goes on with a replay once another reader has given the messages back', async () => {
    const channel = await park(type, 8);
    const replaying = (await logIn()).post(`${PATH}/replay`, { all: true, rate: 10 });
    await expect.poll(async () => (await channel.checkQueue('q')).messageCount).toBeGreaterThan(0);
    const reader = await (await api.connect()).createChannel();
    while (await reader.get('q.parked'));
    // The replay must find the queue empty, and nothing shows when it has.
    await setTimeout(400);
    await reader.close();
    expect((await replaying).body).toMatchObject({ replayed: 8 });
    expect((await bodies('q')).sort()).toEqual(range(8));
  });

  it('stops a replay when its session ends, and loses nothing', async () => {
    const channel = await park(type, 60);
    const session = await logIn();
    const replaying = session.post(`${PATH}/replay`, { all: true, rate: 2 });
    await expect.poll(async () => (await channel.checkQueue('q')).messageCount).toBeGreaterThan(0);
    await session.delete('/springhare/session');
    expect((await replaying).status).toBe(401);
    const other = await logIn();
    await expect.poll(async () => (await other.post(`${PATH}/discard`, { ids: [] })).status).toBe(200);
    const [replayed, left] = [await bodies('q'), await bodies('q.parked')];
    expect(left).not.toEqual([]);
    expect([...replayed, ...left]).toEqual(range(60));
  });
});

it('shows nothing to a user who has lost their permission', async () => {
  await park('classic', 1);
  const user = await api.user('management', { configure: '.*', write: '.*', read: '.*' });
  const session = await logIn(user);
  await session.groups('q.parked');
  await api.delete(`/permissions/~/${user.username}`);
  for (const path of [PATH, `${PATH}/groups`]) expect((await session.get(path)).status).toBeGreaterThanOrEqual(400);
});

it('shows no body to a user who may no longer read the queue', async () => {
  await park('classic', 1);
  const user = await api.user('management', { configure: '.*', write: '.*', read: '.*' });
  const session = await logIn(user);
  await session.groups('q.parked');
  await api.put(`/permissions/~/${user.username}`, { configure: '^$', write: '^$', read: '^$' });
  expect((await session.get(PATH)).status).toBeGreaterThanOrEqual(400);
});

it('lists no working queue as one of dead letters', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  await channel.assertQueue('jobs', { deadLetterExchange: 'amq.topic', deadLetterRoutingKey: 'dead.job' });
  for (const [queue, key] of Object.entries({ billing: 'order.*', graveyard: 'dead.#' })) {
    await channel.assertQueue(queue);
    await channel.bindQueue(queue, 'amq.topic', key);
    channel.sendToQueue(queue, Buffer.from('x'));
  }
  await expect.poll(async () => (await api.read('/queues/~')).filter(({ messages }) => messages).length).toBe(2);
  expect(await (await logIn()).read('/springhare/parked/~')).toMatchObject([{ name: 'graveyard' }]);
});

it.runIf(rabbitmqVersion)(
  'keeps the readings of two windows, and reads a dead-letter queue only when asked',
  async () => {
    const channel = await park('classic', 3);
    channel.sendToQueue('q', Buffer.from('x'));
    await channel.waitForConfirms();
    const session = await logIn();
    expect((await session.read('/springhare/parked/~/q/groups')).reading.state).toBe('unread');
    const { mark } = await session.groups('q.parked');
    await session.groups('q');
    expect(await session.read(`${PATH}/groups`)).toMatchObject({ mark, total: 3 });
  },
);

it.runIf(rabbitmqVersion)('leaves alone a queue that somebody consumes', async () => {
  const channel = await park('classic', 3);
  await channel.prefetch(1);
  await channel.consume('q.parked', () => {});
  const session = await logIn();
  expect((await session.groups('q.parked')).reading).toMatchObject({
    state: 'refused',
    note: expect.stringContaining('has a consumer'),
  });
  expect((await session.post(`${PATH}/replay`, { all: true })).status).toBe(409);
});

describe('on the command line', () => {
  it('groups, asks before it discards, and replays a group at a rate', async () => {
    await park('classic', 7);
    const [orders, bad] = await springhare('parked', 'groups', 'q', '--json').json();
    expect([orders, bad]).toMatchObject([
      { error: 'Order … not found', count: 4, first_at: '2027-01-15T08:00:00.001Z' },
      { count: 3 },
    ]);
    expect(await springhare('parked', 'discard', 'q', '--group', bad.id).finish()).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/Discard 3 parked messages.*--yes/),
    });
    expect(await springhare('parked', 'discard', 'q', '--group', bad.id, '--yes').output()).toBe(
      'Discarded 3 messages.\n',
    );
    expect(await springhare('parked', 'replay', 'q', '--group', orders.id, '--rate', '1000').output()).toBe(
      'Replayed 4 messages.\n',
    );
    expect([await bodies('q'), await bodies('q.parked')]).toEqual([['1', '2', '4', '5'], []]);
  });

  it.for(['SIGINT', 'SIGKILL'] as const)('loses nothing when %s interrupts a replay', async (signal) => {
    const channel = await park('quorum', 60);
    const run = springhare.spawn('parked', 'replay', 'q', '--rate', '2');
    await expect.poll(async () => (await channel.checkQueue('q')).messageCount).toBeGreaterThan(0);
    run.child.kill(signal);
    expect((await run.ended).stderr).toMatch(signal === 'SIGINT' ? /Interrupted. Replayed \d+ message/ : /^/);
    const seen = new Set<string>();
    await expect
      .poll(async () => {
        for (const queue of ['q', 'q.parked']) for (const body of await bodies(queue)) seen.add(body);
        return seen;
      })
      .toEqual(new Set(range(60)));
  });
});
