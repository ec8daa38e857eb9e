import { expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../src/store/database.js';
import { openChannel, startBroker, takeAll } from './brokers.js';
import { clockAt } from './fixture-story.js';
import { scratchDirectory } from './support.js';

const memoryLimit = 1024 * 1024;
const ids = Array.from({ length: 40 }, (_, index) => String(index));

/** A broker that starts with a backlog of twice its memory limit, all on disk, and with a clock `ahead` ms fast. */
async function startWithBacklog(exchange: string, ahead: number) {
  const dataDir = scratchDirectory();
  const first = await startBroker({ dataDir });
  const { channel } = await openChannel(first.url);
  await channel.assertQueue('to');
  await channel.assertQueue('from', { messageTtl: 600_000, deadLetterExchange: '', deadLetterRoutingKey: 'to' });
  await channel.assertExchange('later', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  await channel.bindQueue('to', 'later', '');
  for (const messageId of ids) {
    const options = { persistent: true, messageId, headers: { 'x-delay': 600_000 } };
    channel.publish(exchange, 'from', Buffer.alloc(50_000), options);
  }
  await channel.waitForConfirms();
  await first.close();

  const commit = vi.spyOn(Database.prototype, 'commit');
  onTestFinished(() => void vi.restoreAllMocks());
  const broker = await startBroker({ dataDir, memoryLimit, clock: clockAt(Date.now() + ahead) });
  const commitSizes = () =>
    commit.mock.calls.map(([writes]) => writes.reduce((sum, { value }) => sum + (value?.length ?? 0), 0));
  return { commitSizes, ...(await openChannel(broker.url)) };
}

test.each([
  ['expires', ''],
  ['ends its delay', 'later'],
])('a backlog that %s at once moves in order, a little for each flush', async (_, exchange) => {
  const { channel, commitSizes } = await startWithBacklog(exchange, 700_000);
  await expect.poll(async () => (await channel.checkQueue('to')).messageCount).toBe(ids.length);
  await channel.assertQueue('flushed');
  expect(Math.max(...commitSizes())).toBeLessThan(memoryLimit / 2);
  expect((await takeAll(channel, 'to')).map(({ properties }) => properties.messageId)).toEqual(ids);
});

test('deleting a queue loses none of its dead letters that wait for the disk', async () => {
  const { channel } = await startWithBacklog('', 0);
  for (const _ of ids) await channel.get('from');
  channel.nackAll(false);
  await channel.deleteQueue('from');
  expect((await takeAll(channel, 'to')).map(({ properties }) => properties.messageId)).toEqual(ids);
});

test('dead letters that move together do not block publishers near the memory limit', async () => {
  const broker = await startBroker({ memoryLimit });
  const { channel } = await openChannel(broker.url);
  await channel.assertQueue('to');
  await channel.assertQueue('from', { deadLetterExchange: '', deadLetterRoutingKey: 'to' });
  while (broker.model.memory.used < 0.92 * memoryLimit) {
    channel.sendToQueue('from', Buffer.alloc(8000));
    await channel.waitForConfirms();
  }
  for (const _ of ids) await channel.get('from');
  channel.nackAll(false);
  await expect.poll(async () => (await channel.checkQueue('to')).messageCount).toBe(ids.length);
  expect([...broker.model.alarms]).toEqual([]);
});
