import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { methodFrame, publishFrames } from '../../../../test/support/wire/index.js';
import { closeText, startBroker } from './support.js';

function dataDir() {
  const path = mkdtempSync(join(tmpdir(), 'springhare-flow-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

test('the memory limit blocks publishers until consumers have made room, and nothing is lost', async () => {
  const { broker, client, queue } = await startBroker({ memoryLimit: 1_000_000 });
  const [publisher, consumer] = [await client(), await client()];
  await consumer.channel.assertQueue('q');
  const [blocked, unblocked] = [once(publisher.connection, 'blocked'), once(publisher.connection, 'unblocked')];
  const sends = Array.from({ length: 300 }, () => publisher.publish('', 'q', Buffer.alloc(10_000)));
  expect(await blocked).toEqual(['low on memory']);
  expect(broker.model.memory.used).toBeLessThan(1_020_000);

  await consumer.channel.consume('q', (message) => consumer.channel.ack(message!));
  await Promise.all([unblocked, ...sends]);
  await expect.poll(() => [queue('q').counters.ack, broker.model.memory.used]).toEqual([300, 0]);
});

test('with a data directory a backlog past the memory limit goes to disk, and blocks nobody', async () => {
  const { broker, client, log } = await startBroker({ memoryLimit: 1_000_000, dataDir: dataDir() });
  const { channel, publish } = await client();
  await channel.assertQueue('q', { durable: false });
  const sent = Array.from({ length: 2000 }, (_, index) => String(index).padEnd(2000));
  await Promise.all(sent.map((body) => publish('', 'q', body)));
  expect([broker.model.memory.used < 1_000_000, log.warn]).toEqual([true, []]);

  const got: string[] = [];
  await channel.consume('q', (message) => got.push(message!.content.toString()), { noAck: true });
  await expect.poll(() => got.length).toBe(sent.length);
  expect(got.join()).toBe(sent.join());
});

test('a blocked publisher is not taken for dead, and its message goes through afterwards', async () => {
  const { broker, wire, queue } = await startBroker();
  const client = await wire(false);
  await client.handshake({ heartbeat: 1 });
  await client.call(1, 'channel.open');
  await client.call(1, 'queue.declare', { queue: 'q' });
  broker.model.setAlarm('test', 'held back');
  client.socket.write(publishFrames(1, { routingKey: 'q' }, 'waiting'));
  await expect.poll(() => client.heartbeats).toBeGreaterThan(5);
  expect(queue('q').messageCount).toBe(0);
  broker.model.setAlarm('test', undefined);
  await expect.poll(() => queue('q').messageCount).toBe(1);
});

test('replies that wait for the disk keep their order, and confirms come before the close', async () => {
  const { wire } = await startBroker({ dataDir: dataDir() });
  const client = await wire();
  client.socket.write(
    Buffer.concat([
      methodFrame(1, 'queue.declare', { queue: 'q', durable: true }),
      methodFrame(1, 'confirm.select'),
      publishFrames(1, { routingKey: 'q' }, 'kept', { deliveryMode: 2 }),
      publishFrames(1, { exchange: 'missing' }, 'refused'),
    ]),
  );
  await expect
    .poll(() => client.inbox.map(({ name }) => name))
    .toEqual(['queue.declare-ok', 'confirm.select-ok', 'basic.ack', 'channel.close']);
});

test.for([
  [{}, {}, 30 * 60_000],
  [{ consumerTimeout: 5000 }, {}, 5000],
  [{}, { 'x-consumer-timeout': 1000 }, 1000],
] as const)('with options %o and arguments %o, an ack is due in %i ms', async ([options, args, timeout]) => {
  const { clock, wire, queue } = await startBroker(options);
  const client = await wire();
  await client.call(1, 'queue.declare', { queue: 'q', arguments: args });
  for (const body of ['acked', 'forgotten']) {
    client.socket.write(publishFrames(1, { routingKey: 'q' }, body));
    await client.call(1, 'basic.get', { queue: 'q' });
    if (body === 'acked') clock.advance(timeout - 1);
  }
  client.send(1, 'basic.ack', { deliveryTag: 1 });
  await client.call(1, 'channel.flow', { active: true });
  clock.advance(timeout - 1);
  expect(queue('q').messageCount).toBe(0);
  clock.advance(1);
  expect(await closeText(client)).toContain(
    `acknowledgement on channel 1 timed out. Timeout value used: ${timeout} ms`,
  );
  expect(queue('q').messageCount).toBe(1);
});

test('a publish that the broker is told to refuse is nacked alone', async () => {
  const { broker, client, queue } = await startBroker();
  const { channel, publish } = await client();
  await channel.assertQueue('q');
  let count = 0;
  broker.model.refusePublish = () => ++count === 2;
  const results = await Promise.allSettled(['a', 'b', 'c'].map((body) => publish('', 'q', body)));
  expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(queue('q').messageCount).toBe(2);
});

test('an ack that the broker is told to lose brings the message again', async () => {
  const { broker, client } = await startBroker();
  const { channel, publish } = await client();
  const seen: boolean[] = [];
  broker.model.loseAck = () => seen.length === 1;
  await channel.assertQueue('q');
  await channel.consume('q', (message) => {
    seen.push(message!.fields.redelivered);
    channel.ack(message!);
  });
  await publish('', 'q', 'twice');
  await expect.poll(() => seen).toEqual([false, true]);
});
