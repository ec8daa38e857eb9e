import { spawnSync } from 'node:child_process';
import type { ConfirmChannel, ConsumeMessage } from 'amqplib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openChannel, spawnBroker, startBroker } from './brokers.js';
import { scratchDirectory } from './support.js';

const KILLS = Number(process.env.TEST_KILLS ?? 3);
const SIZES = [20, 256, 256, 1000, 256, 5000, 256, 256, 256, 20, 256, 256, 70_000];

/** The ways by which a message reaches a queue that is consumed, or, for the last, waits for a day. */
const ROUTES = [
  { exchange: '', key: 'classic' },
  { exchange: '', key: 'quorum' },
  { exchange: '', key: 'expiring' },
  { exchange: 'delayed', key: '', headers: { 'x-delay': 150 } },
  { exchange: 'delayed', key: '', headers: { 'x-delay': 86_400_000 } },
];

function bodyOf(id: number) {
  return Buffer.alloc(SIZES[id % SIZES.length]!, `${id},`);
}

async function declare(channel: ConfirmChannel) {
  await channel.assertQueue('classic');
  await channel.assertQueue('quorum', { arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': -1 } });
  await channel.assertQueue('moved');
  await channel.assertQueue('expiring', { messageTtl: 30, deadLetterExchange: '', deadLetterRoutingKey: 'moved' });
  await channel.assertExchange('delayed', 'x-delayed-message', { arguments: { 'x-delayed-type': 'fanout' } });
  await channel.bindQueue('moved', 'delayed', '');
}

class Ledger {
  published = 0;
  confirmed = 0;
  /** Confirmed, and not yet acked by a consumer. */
  readonly owed = new Set<number>();
  readonly faults: string[] = [];
  private readonly seen = new Set<number>();
  private readonly acked = new Set<number>();

  /** Publishes one more for each confirm, until the connection dies. */
  publish(channel: ConfirmChannel) {
    const id = this.published++;
    const { exchange, key, headers } = ROUTES[id % ROUTES.length]!;
    channel.publish(exchange, key, bodyOf(id), { persistent: true, messageId: String(id), headers }, (error) => {
      if (error) return;
      this.confirmed++;
      if (!this.acked.has(id)) this.owed.add(id);
      this.publish(channel);
    });
  }

  /** With `holdEvery`, some are never acked, and must outlive every kill. */
  async consume(channel: ConfirmChannel, holdEvery = 0) {
    const receive = (queue: string, message: ConsumeMessage) => {
      const id = Number(message.properties.messageId);
      if (!message.content.equals(bodyOf(id))) this.faults.push(`${id} has a wrong body`);
      // A move that the kill undid is made again, and its result is new to the queue.
      if (queue !== 'moved' && this.seen.has(id) && !message.fields.redelivered)
        this.faults.push(`${id} is not marked`);
      this.seen.add(id);
      if (id % holdEvery === 0) return;
      channel.ack(message);
      this.settle(id);
    };
    for (const queue of ['classic', 'quorum', 'moved'])
      await channel.consume(queue, (message) => receive(queue, message!));
  }

  settle(id: number) {
    this.acked.add(id);
    this.owed.delete(id);
  }
}

test(`${KILLS} kills under load lose no confirmed message and no pending delay`, {
  timeout: KILLS * 30_000,
}, async () => {
  const directory = scratchDirectory();
  const ledger = new Ledger();
  for (const [round, confirms] of fc.sample(fc.noBias(fc.nat(4000)), { numRuns: KILLS, seed: 1 }).entries()) {
    const broker = await spawnBroker(directory);
    const [publisher, consumer] = await Promise.all([openChannel(broker.url), openChannel(broker.url)]);
    if (round === 0) await declare(publisher.channel);
    await ledger.consume(consumer.channel, 97);
    const before = ledger.confirmed;
    for (let inFlight = 0; inFlight < 200; inFlight++) ledger.publish(publisher.channel);
    await expect.poll(() => ledger.confirmed, { timeout: 25_000 }).toBeGreaterThan(before + confirms);
    await broker.end('SIGKILL');
  }

  const broker = await startBroker({ dataDir: directory });
  const delays = broker.model.vhosts.get('/')!.exchange('delayed').delays!;
  for (const entry of delays.entries()) {
    const { properties, body } = delays.messageOf(entry);
    const id = Number(properties.messageId);
    if (entry.deadline > Date.now() + 3_600_000 && body.equals(bodyOf(id))) ledger.settle(id);
  }
  await ledger.consume((await openChannel(broker.url)).channel);
  await expect.poll(() => ledger.owed.size).toBe(0);
  expect(ledger.faults).toEqual([]);
  if (process.env.TEST_KILLS) console.log(`${ledger.confirmed} messages were confirmed`);
});

test('refuses the directory of a running broker, and takes over that of a killed one', async () => {
  const directory = scratchDirectory();
  const first = await spawnBroker(directory);
  await expect(startBroker({ dataDir: directory })).rejects.toThrow(/in use by another broker/);
  const { channel } = await openChannel(first.url);
  await declare(channel);
  const ledger = new Ledger();
  ledger.publish(channel);
  await expect(spawnBroker(directory)).rejects.toThrow(/in use by another broker/);
  const before = ledger.confirmed;
  await expect.poll(() => ledger.confirmed).toBeGreaterThan(before);

  await first.end('SIGKILL');
  await startBroker({ dataDir: directory });
  await expect(startBroker({ dataDir: directory })).rejects.toThrow(/in use by another broker/);
  await expect(spawnBroker(directory)).rejects.toThrow(/in use by another broker/);
});

// As in a container, the broker is process 1.
const CONTAINER = ['unshare', '--map-root-user', '--pid', '--fork', '--kill-child'];
const hasNamespaces = spawnSync('env', [...CONTAINER, 'true']).status === 0;

test.runIf(hasNamespaces)('of brokers in containers on one directory, one runs, until it is killed', async () => {
  const directory = scratchDirectory();
  await (await startBroker({ dataDir: directory })).close();
  const start = () => spawnBroker(directory, undefined, CONTAINER).catch((error: Error) => error);
  const together = await Promise.all([start(), start()]);
  const refusal = expect.objectContaining({ message: expect.stringContaining('in use by another broker') });
  expect([...together, await start()].filter((each) => each instanceof Error)).toEqual([refusal, refusal]);

  const first: any = together.find((each) => !(each instanceof Error));
  await (await openChannel(first.url)).channel.assertQueue('kept');
  await first.end('SIGKILL');
  const { channel } = await openChannel(((await start()) as any).url);
  expect(await channel.checkQueue('kept')).toMatchObject({ queue: 'kept' });
});
