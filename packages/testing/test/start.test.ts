import { hasSubscribers } from 'node:diagnostics_channel';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Component, RabbitAdmin, Value } from 'springhare';
import { Broker } from 'springhare/broker';
import { RabbitTest } from 'springhare/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ignore, listener, start } from './support.js';

test('keeps to its private broker whatever the code, the environment and the files say, and reads the other settings', async () => {
  await using other = await Broker.start({ port: 0 });
  const directory = mkdtempSync(join(tmpdir(), 'springhare-kit-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const rabbitmq = {
    host: '127.0.0.1',
    port: other.port,
    password: '${NOT_SET}',
    'virtual-host': 'shop',
    dynamic: false,
  };
  writeFileSync(join(directory, 'application.yml'), JSON.stringify({ spring: { rabbitmq }, greeting: 'hello' }));
  vi.stubEnv('RABBITMQ_URL', other.url);
  vi.stubEnv('NODE_ENV', 'production');
  onTestFinished(() => void vi.unstubAllEnvs());

  @Component()
  class Greeter {
    constructor(@Value('${greeting}') readonly greeting: string) {}
  }
  for (const code of [undefined, { url: other.url, tls: true }, { embedded: { dataDir: directory } }]) {
    const rabbit = await start([Greeter, listener('orders', ignore)], { rabbitmq: code, settings: { directory } });
    await rabbit.template.convertAndSend('orders', 1);
    await rabbit.expectHandled();
    expect(rabbit.get(Greeter).greeting).toBe('hello');
    expect(other.model.sessions.size).toBe(0);
  }
});

test('tests side by side share neither a broker nor a clock', async () => {
  const [first, second] = await Promise.all([start([listener('orders', ignore)]), start([])]);
  await first.template.convertAndSend('', 'orders', 1, { delay: 1000 });
  await second.clock.advance(1000);
  await first.expectHandled({ times: 0 });
  expect(await second.get(RabbitAdmin).getQueueInfo('orders')).toBeNull();
});

test('a stub takes the place of a bean, which is then never made', async () => {
  @Component()
  class Database {
    constructor() {
      throw new Error('no database here');
    }
  }
  @Component()
  class Shop {
    constructor(readonly database: Database) {}
  }
  const stub = { save: vi.fn() };
  const rabbit = await start([Database, Shop], { stubs: [[Database, stub]] });
  expect(rabbit.get(Shop).database).toBe(stub);
});

test('waiting after the end is an error', async () => {
  const rabbit = await start([]);
  await rabbit.close();
  await expect(rabbit.idle()).rejects.toMatchObject({ code: 'TEST_CLOSED' });
});

test('100 starts and stops, and a start that fails, leave no handle', { timeout: 240_000 }, async () => {
  // The runner's own timers come and go, so those are left to the benchmark, which has a process to itself.
  const handles = () => process.getActiveResourcesInfo().filter((name) => name.startsWith('TCP'));
  const components = [listener('orders', ignore)];
  await expect.poll(handles).toEqual([]);
  for (let cycle = 0; cycle < 100; cycle++) {
    await using rabbit = await RabbitTest.start({ components });
    await rabbit.template.convertAndSend('orders', cycle);
  }
  const lost = listener('orders', ignore, { queues: 'missing' });
  await expect(RabbitTest.start({ components: [lost] })).rejects.toThrow('missing');
  await expect.poll(handles).toEqual([]);
  expect(hasSubscribers('net.client.socket')).toBe(false);
});
