import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { useApi } from '../http/api.js';
import { connect, range } from './setup.js';

const api = useApi();
const COUNT = 1500;
const ALL = { from: 'dead', limit: COUNT };

async function deadLetters(options) {
  const channel = await (await api.connect()).createConfirmChannel();
  await channel.assertQueue('work');
  await channel.assertQueue('dead', options);
  for (const n of range(COUNT)) channel.sendToQueue('dead', Buffer.from(`${n}`), { persistent: true });
  await channel.waitForConfirms();
  const { admin } = connect(api.amqpUrl);
  const left = async () => (await admin.listParked('work', ALL)).map(({ message }) => Number(message.body));
  return { admin, left, replayed: async () => (await channel.checkQueue('work')).messageCount };
}

test.each([
  ['classic', { arguments: { 'x-queue-type': 'classic', 'x-max-length': COUNT } }],
  ['auto-delete', { autoDelete: true, arguments: { 'x-max-length': COUNT } }],
  ['quorum', { arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 1 } }],
])(
  'a long %s queue keeps what a listing, a limit, a stop or a failing filter leaves',
  async (_, options) => {
    const { admin, left, replayed } = await deadLetters(options);
    expect(await left()).toEqual(range(COUNT));

    expect(await admin.replayParked('work', { from: 'dead', limit: 100 })).toBe(100);
    expect(await left()).toEqual(range(COUNT).slice(100));

    const stop = new AbortController();
    const onProgress = (done) => done === 40 && stop.abort();
    const gone = 100 + (await admin.replayParked('work', { from: 'dead', signal: stop.signal, onProgress }));
    expect(gone).toBeLessThan(COUNT / 2);
    expect(await left()).toEqual(range(COUNT).slice(gone));

    const filter = ({ message }) => Number(message.body) === gone + 70 && JSON.parse('{');
    await expect(admin.discardParked('work', { from: 'dead', filter })).rejects.toThrow(SyntaxError);
    expect(await left()).toEqual(range(COUNT).slice(gone));
    expect(await replayed()).toBe(gone);
  },
  30_000,
);

test('a discard that finds its messages gone takes none that come later', async () => {
  const channel = await (await api.connect()).createConfirmChannel();
  await channel.assertQueue('dead');
  for (const n of range(5)) channel.sendToQueue('dead', Buffer.from(`${n}`));
  await channel.waitForConfirms();
  const { admin } = connect(api.amqpUrl);
  const purgeAndPark = async () => {
    await channel.purgeQueue('dead');
    // After the discard's next turn, and within the time for which a replay would wait.
    await setTimeout(1000);
    channel.sendToQueue('dead', Buffer.from('new'));
    await channel.waitForConfirms();
  };
  let meddling;
  const onProgress = () => {
    meddling ??= purgeAndPark();
  };
  await admin.discardParked('work', { from: 'dead', rate: 4, onProgress });
  await meddling;
  expect((await channel.checkQueue('dead')).messageCount).toBe(1);
});
