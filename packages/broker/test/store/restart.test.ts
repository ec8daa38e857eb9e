import type { GetMessage } from 'amqplib';
import { expect, test } from 'vitest';
import { openChannel, startAfterCrash, startBroker, takeAll } from './brokers.js';
import { fileSize, scratchDirectory } from './support.js';

const persistent = { persistent: true };

test('unacked messages come back in order and marked, and acked or transient ones do not', async () => {
  const dataDir = scratchDirectory();
  const first = await startBroker({ dataDir });
  const { channel } = await openChannel(first.url);
  await channel.assertQueue('q');
  await channel.assertQueue('temporary', { durable: false });
  for (const body of ['held', 'acked', 'requeued', 'untouched'])
    channel.sendToQueue('q', Buffer.from(body), persistent);
  channel.sendToQueue('q', Buffer.from('transient'));
  await channel.get('q');
  channel.ack((await channel.get('q')) as any);
  channel.nack((await channel.get('q')) as any);
  await channel.checkQueue('q');
  await first.close();

  const after = (await openChannel((await startBroker({ dataDir })).url)).channel;
  expect((await takeAll(after, 'q')).map(({ content, fields }) => [String(content), fields.redelivered])).toEqual([
    ['held', true],
    ['requeued', true],
    ['untouched', false],
  ]);
  await expect(after.checkQueue('temporary')).rejects.toThrow(/NOT_FOUND/);
});

test('crashes count against the delivery limit of a quorum message only if it was delivered', async () => {
  let dataDir = scratchDirectory();
  let broker = await startBroker({ dataDir });
  let { channel } = await openChannel(broker.url);
  await channel.assertQueue('dead');
  await channel.assertQueue('q', {
    arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 1 },
    deadLetterExchange: '',
    deadLetterRoutingKey: 'dead',
  });
  for (const body of ['held', 'untouched']) channel.sendToQueue('q', Buffer.from(body));
  const seen = [];
  for (let round = 0; round < 3; round++) {
    if (round > 0) {
      ({ broker, dataDir } = await startAfterCrash(broker, dataDir));
      ({ channel } = await openChannel(broker.url));
    }
    const { content, fields, properties } = (await channel.get('q')) as any;
    seen.push([String(content), fields.redelivered, properties.headers['x-delivery-count']]);
  }
  expect(seen).toEqual([
    ['held', false, undefined],
    ['held', true, 1],
    ['untouched', true, undefined],
  ]);
  expect(await takeAll(channel, 'dead')).toMatchObject([
    { content: Buffer.from('held'), properties: { headers: { 'x-first-death-reason': 'delivery_limit' } } },
  ]);
});

test('a queue that was deleted and declared again holds only its new messages', async () => {
  const dataDir = scratchDirectory();
  const first = await startBroker({ dataDir });
  const { channel } = await openChannel(first.url);
  for (const body of ['old', 'new']) {
    await channel.deleteQueue('q');
    await channel.assertQueue('q');
    channel.sendToQueue('q', Buffer.from(body), persistent);
    await channel.waitForConfirms();
  }
  await first.close();
  const after = (await openChannel((await startBroker({ dataDir })).url)).channel;
  expect((await takeAll(after, 'q')).map(({ content }) => String(content))).toEqual(['new']);
});

test('what a consumer holds of a deleted queue goes to no later queue, whatever crashes', async () => {
  const dataDir = scratchDirectory();
  const first = await startBroker({ dataDir });
  const { channel } = await openChannel(first.url);
  await channel.assertQueue('q');
  for (const body of ['held', 'acked late']) channel.sendToQueue('q', Buffer.from(body), persistent);
  await channel.waitForConfirms();
  await channel.get('q');
  const late = await channel.get('q');
  await channel.deleteQueue('q');
  channel.ack(late as GetMessage);
  await channel.checkExchange('amq.direct');

  // The new queue is stored under the number that the deleted one had.
  const restarted = await startAfterCrash(first, dataDir);
  const second = (await openChannel(restarted.broker.url)).channel;
  await second.assertQueue('q');
  second.sendToQueue('q', Buffer.from('new'), persistent);
  await second.waitForConfirms();
  const third = (await openChannel((await startAfterCrash(restarted.broker, restarted.dataDir)).broker.url)).channel;
  expect((await takeAll(third, 'q')).map(({ content }) => String(content))).toEqual(['new']);
});

test('a transient backlog beyond the memory limit waits on disk, and is gone after a restart', async () => {
  const dataDir = scratchDirectory();
  const memoryLimit = 1024 * 1024;
  const first = await startBroker({ dataDir, memoryLimit });
  const { channel } = await openChannel(first.url);
  await channel.assertQueue('q');
  for (let count = 0; count < 400; count++) channel.sendToQueue('q', Buffer.alloc(20_000, count));
  await channel.waitForConfirms();
  await expect.poll(() => fileSize(dataDir)).toBeGreaterThan(6 * memoryLimit);
  for (let count = 0; count < 200; count++) {
    expect(((await channel.get('q', { noAck: true })) as any).content.equals(Buffer.alloc(20_000, count))).toBe(true);
  }
  await first.close();
  const after = (await openChannel((await startBroker({ dataDir })).url)).channel;
  expect((await after.checkQueue('q')).messageCount).toBe(0);
});
