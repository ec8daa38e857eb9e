import { rmSync } from 'node:fs';
import { Broker } from 'springhare/broker';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BindingBuilder, DirectExchange, Queue } from '#client';
import { Connection } from '../../packages/client/src/connection/connection.js';
import { connect, proxyTo } from '../contract/client/setup.js';
import { freePort } from '../rabbitmq/launcher/ports.js';
import { QUIET, temporaryFolder } from './own-broker.js';

const [exchange, queue] = [new DirectExchange('later', { delayed: true }), new Queue('due')];
const topology = [exchange, queue, BindingBuilder.bind(queue).to(exchange).with('key')];

/** Gives the function that starts a broker on one port and data directory, in place of the last. */
async function brokerSeries() {
  const options = { port: await freePort(), dataDir: temporaryFolder(), logger: QUIET };
  let broker: Broker | undefined;
  onTestFinished(async () => {
    await broker?.close();
    rmSync(options.dataDir, { recursive: true });
  });
  return async (delayedExchange: boolean) => {
    await broker?.close();
    broker = await Broker.start({ ...options, delayedExchange });
    return broker;
  };
}

async function expectDelayHonoured({ template, next }) {
  const sentAt = performance.now();
  await template.convertAndSend('later', 'key', 'after', { delay: 500 });
  expect(String((await next('due')).body)).toBe('after');
  expect(performance.now() - sentAt).toBeGreaterThanOrEqual(500);
}

test('keeps delaying, and keeps what waits, when the broker gains the delayed type', async () => {
  const start = await brokerSeries();
  const { url } = await start(false);
  const running = connect(url);
  await running.admin.declare(...topology);
  await running.template.convertAndSend('later', 'key', 'before', { delay: 500 });
  await start(true);
  const fresh = connect(url);
  await fresh.admin.declare(...topology);
  expect(String((await fresh.next('due')).body)).toBe('before');
  for (const client of [running, fresh]) await expectDelayHonoured(client);
});

test('refuses to start the bundled broker without the type, and keeps what waits in its exchange', async () => {
  const start = await brokerSeries();
  const { admin, template, next } = connect((await start(true)).url);
  await admin.declare(...topology);
  await template.convertAndSend('later', 'key', 'before', { delay: 500 });
  await expect(start(false)).rejects.toThrow(/'later'.*delayedExchange/);
  await start(true);
  expect(String((await next('due')).body)).toBe('before');
});

test('says what to do when the broker loses the delayed type, and is never early afterwards', async () => {
  const { url, model } = await (await brokerSeries())(true);
  const proxy = await proxyTo(url);
  const running = connect(proxy.url);
  await running.admin.declare(...topology);
  // As on a RabbitMQ whose plugin is disabled, the type goes and the exchange stays.
  (model.exchangeTypes as Map<string, unknown>).delete('x-delayed-message');
  proxy.cut();
  await expect.poll(() => running.events.connected.length).toBe(2);
  const fresh = connect(url);
  await expect(fresh.admin.declare(...topology)).rejects.toThrow('Delete the exchange and start again');

  await fresh.admin.deleteExchange('later');
  await fresh.admin.declare(...topology);
  for (const client of [running, fresh]) await expectDelayHonoured(client);
});

/** The bundled broker, with a client that takes its delayed exchange for the plugin's. */
async function withPlugin(permission: string) {
  const capability = vi.spyOn(Connection.prototype, 'keepsUndelivered', 'get').mockReturnValue(false);
  const users = [{ name: 'guest', password: 'guest', tags: [] }];
  const permissions = [{ user: 'guest', vhost: '/', configure: permission, write: permission, read: permission }];
  const broker = await Broker.start({ port: 0, logger: QUIET, definitions: { users, permissions } });
  onTestFinished(() => broker.close().then(() => capability.mockRestore()));
  const client = connect(broker.url);
  await client.admin.declare(...topology);
  return { ...client, warnings: () => client.logs.filter(({ level }) => level === 'warn') };
}

test('does not leave its delays to the plugin', async () => {
  const client = await withPlugin('.*');
  await expectDelayHonoured(client);
  await client.template.convertAndSend('later', 'key', 'waits', { delay: 30_000 });
  expect(await client.count('springhare.delay.wait.16384')).toBe(1);
  expect(client.warnings()).toEqual([]);
});

test('uses the plugin for a user who may not use its own queues, and warns once', async () => {
  const client = await withPlugin('^(later|due)$');
  await expectDelayHonoured(client);
  await expectDelayHonoured(client);
  expect(client.warnings()).toMatchObject([{ message: expect.stringMatching(/delay plugin.*needs configure/) }]);
});

test('hears of parked delays on one channel, however many delayed exchanges come and go', async () => {
  const { url, model } = await (await brokerSeries())(true);
  const { admin } = connect(url);
  for (let count = 0; count < 20; count++) {
    await admin.declare(new DirectExchange(`brief.${count}`, { delayed: true }));
    await admin.deleteExchange(`brief.${count}`);
  }
  expect([...model.sessions].flatMap(({ channels }) => [...channels.values()]).length).toBeLessThan(6);
});

test('closes without waiting for an alarm that holds up a due message', async () => {
  const { url, model } = await (await brokerSeries())(false);
  const { admin, template, factory, events } = connect(url);
  await admin.declare(...topology);
  await template.convertAndSend('later', 'key', 'held', { delay: 300 });
  model.setAlarm('test', 'low on memory');
  await expect.poll(() => events.blocked.length).toBe(1);
  await factory.close(600_000);
  model.setAlarm('test', undefined);
  expect(String((await connect(url).next('due')).body)).toBe('held');
}, 60_000);
