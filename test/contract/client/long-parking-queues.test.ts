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
