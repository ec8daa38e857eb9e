import { once } from 'node:events';
import { expect, test } from 'vitest';
import { openChannel, spawnBroker, startBroker, takeAll } from './brokers.js';
import { scratchDirectory } from './support.js';

const DISK = 4 * 1024 * 1024;

/** Publishes in small groups until the broker blocks the connection. */
async function fill(url: string, size: number) {
  const { connection, channel } = await openChannel(url);
  await channel.assertQueue('q');
  const blocked = once(connection, 'blocked');
  const ids = { sent: [] as string[], confirmed: [] as string[] };
  const send = () => {
    const messageId = String(ids.sent.length);
    ids.sent.push(messageId);
    channel.sendToQueue(
      'q',
      Buffer.alloc(size),
      { persistent: true, messageId },
      (error) => error || ids.confirmed.push(messageId),
    );
  };
  for (let room = true; room; ) {
    for (let count = 0; count < 10; count++) send();
    room = await Promise.race([blocked.then(() => false), channel.waitForConfirms().then(() => true)]);
  }
  expect(await blocked).toEqual(['low on disk']);
  return { ...ids, connection };
}

test('a full disk blocks publishers, and consuming makes room again', async () => {
  const broker = await spawnBroker(scratchDirectory(), DISK);
  const { channel } = await openChannel(broker.url);
  for (const size of [20_000, 6000]) {
    const { sent, confirmed, connection } = await fill(broker.url, size);
    expect(confirmed.length).toBeLessThan(sent.length);
    expect(confirmed.length * size).toBeGreaterThan(DISK / 2);
    const unblocked = once(connection, 'unblocked');
    const taken = [];
    // What could not be written stays on the queue, and needs the room that the others leave.
    for (let left = confirmed.length; left > 0; left--) taken.push(await channel.get('q', { noAck: true }));
    await unblocked;
    await expect.poll(() => confirmed).toEqual(sent);
    taken.push(...(await takeAll(channel, 'q')));
    expect(taken.map((message) => (message || undefined)?.properties.messageId)).toEqual(sent);
  }
  expect(broker.output()).toContain('Is the disk full?');
});

test.each(['SIGTERM', 'SIGKILL'] as const)('%s on a full disk loses nothing that was confirmed', async (signal) => {
  const directory = scratchDirectory();
  const full = await spawnBroker(directory, DISK);
  const { confirmed } = await fill(full.url, 20_000);
  await full.end(signal);
  const { channel } = await openChannel((await startBroker({ dataDir: directory })).url);
  const found = (await takeAll(channel, 'q')).map(({ properties }) => properties.messageId);
  expect(found.slice(0, confirmed.length)).toEqual(confirmed);
});

test('a broker starts on a full disk, so that its queues can be purged', async () => {
  const directory = scratchDirectory();
  const first = await spawnBroker(directory, DISK);
  const { confirmed } = await fill(first.url, 20_000);
  await first.end('SIGKILL');
  const { channel } = await openChannel((await spawnBroker(directory, DISK)).url);
  expect(await channel.purgeQueue('q')).toEqual({ messageCount: confirmed.length });
  channel.sendToQueue('q', Buffer.alloc(DISK / 4), { persistent: true });
  await channel.waitForConfirms();
});
