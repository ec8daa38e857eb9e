import { Writable } from 'node:stream';
import { inspect } from 'node:util';
import pino from 'pino';
import * as springhare from 'springhare';
import {
  Autowired,
  Bean,
  Component,
  Logger,
  OnConnection,
  PostConstruct,
  PreDestroy,
  Qualifier,
  Queue,
  RabbitAdmin,
  RabbitApplication,
  RabbitListener,
  RabbitTemplate,
  Value,
} from 'springhare';
import { Broker } from 'springhare/broker';
import { describe, expect, it, onTestFinished } from 'vitest';
import { launch } from '#boot';
import * as client from '../../client/src/public.js';
import { folderWith, recordingLogger, run } from './support.js';

class Orders {
  readonly seen: string[] = [];
  @RabbitListener({ id: 'orders', queuesToDeclare: 'orders' }) on(text: string) {
    this.seen.push(text);
  }
}

async function startBroker(port = 0) {
  const broker = await Broker.start({ port });
  onTestFinished(() => broker.close());
  return broker;
}

it('exports all that the client makes public', () => {
  expect(Object.keys(springhare)).toEqual(expect.arrayContaining(Object.keys(client)));
});

describe('the embedded broker', () => {
  const production = { settings: { env: { NODE_ENV: 'production' } } };

  it('says so in one line, and ignores a login that is meant for another broker', async () => {
    const lines: string[] = [];
    const app = await run([Orders], { logger: recordingLogger(lines), username: 'shop', virtualHost: 'shop' });
    expect(lines.filter((line) => line.includes('embedded'))).toEqual([
      expect.stringContaining(`in memory at ${app.broker!.url}`),
    ]);
  });

  it('gives way to an address from anywhere, also in production', async () => {
    const { url, port } = await startBroker();
    const directory = folderWith({ 'application.yml': `spring.rabbitmq: { host: 127.0.0.1, port: ${port} }` });
    for (const settings of [{ env: { RABBITMQ_URL: url, NODE_ENV: 'production' } }, { env: {}, directory }]) {
      const app = await run([], {}, { settings });
      expect(app.broker).toBeUndefined();
      expect(app.health().connections[0]!.address).toBe(`127.0.0.1:${port}`);
    }
  });

  it('is refused in memory in production', async () => {
    await expect(run([], {}, production)).rejects.toMatchObject({ code: 'INVALID_SETTING', message: /NODE_ENV/ });
  });

  it('keeps messages in a data directory', async () => {
    const embedded = { dataDir: folderWith({}) };
    const first = await run([Orders], { embedded, listener: { autoStartup: false } }, production);
    await first.get(RabbitTemplate).convertAndSend('orders', 'kept');
    await first.close();
    const second = await run([Orders], { embedded }, production);
    await expect.poll(() => second.get(Orders).seen).toEqual(['kept']);
  });

  it('reports a port that is in use', async () => {
    const { port } = await startBroker();
    await expect(run([], { embedded: { port } })).rejects.toMatchObject({ code: 'EMBEDDED_BROKER_FAILED' });
  });
});

describe('health', () => {
  it('is down while the broker is away, and up only when the listener consumes again', async () => {
    const broker = await startBroker();
    const { port } = broker;
    const app = await run([Orders], {
      url: broker.url.replace('//', '//guest:guest@'),
      reconnect: { maxInterval: 20 },
    });
    expect(app.health()).toMatchObject({
      status: 'UP',
      ready: true,
      live: true,
      listeners: [{ id: 'orders', state: 'running' }],
    });
    await broker.close();
    await expect
      .poll(() => app.health())
      .toMatchObject({ status: 'DOWN', live: true, listeners: [{ state: 'recovering' }] });
    expect(JSON.stringify(app.health())).not.toContain('guest');
    await startBroker(port);
    await expect.poll(() => app.health().ready).toBe(true);
    expect(await app.get(RabbitAdmin).getQueueInfo('orders')).toMatchObject({ consumerCount: 1 });
    await app.close();
    expect(app.health()).toMatchObject({ ready: false, live: false, state: 'stopped' });
  });

  it('is down while publishers are blocked, but not for a listener that was stopped on purpose', async () => {
    const app = await run([Orders]);
    await app.listeners.get('orders').stop();
    expect(app.health()).toMatchObject({ ready: true, listeners: [{ state: 'stopped' }] });
    app.broker!.model.setAlarm('test', 'low on memory');
    const sent = app.get(RabbitTemplate).convertAndSend('orders', 'waits');
    await expect.poll(() => app.health()).toMatchObject({ ready: false, connections: [{}, { state: 'blocked' }] });
    app.broker!.model.setAlarm('test', undefined);
    await sent;
  });
});

it('logs through pino, given as an option or a bean, and injects it', async () => {
  const entries: object[] = [];
  const write = (chunk, _, done) => done(void entries.push(JSON.parse(chunk)));
  const logger = pino(new Writable({ write }));
  class Logging {
    @Bean() logger(): Logger {
      return logger;
    }
  }
  for (const app of [await run([], { logger }), await run([Logging])]) {
    expect(app.get(Logger)).toBe(logger);
    expect(entries).toContainEqual(expect.objectContaining({ level: 30, url: app.broker!.url }));
  }
});

it('stops every bean when a start hook closes the application', async () => {
  const log: string[] = [];
  class Job {
    @Autowired() app!: RabbitApplication;
    @PostConstruct() work() {
      void this.app.close();
    }
  }
  class Later {
    @Autowired() job!: Job;
    @PostConstruct() async open() {
      await new Promise(setImmediate);
      log.push('open');
    }
    @PreDestroy() shut() {
      log.push('shut');
    }
  }
  await (await run([Job, Later])).close();
  expect(log).toEqual(['open', 'shut']);
});

it('says how to ask for the template of one among several named connections', async () => {
  const connections = { a: { embedded: true, logLevel: 'silent' }, b: { embedded: true } } as const;
  const app = await run([], {}, { rabbitmq: undefined, connections });
  expect(() => app.get(RabbitTemplate)).toThrow(/as in get\(RabbitTemplate, 'a'\).$/);
  expect(app.get(RabbitTemplate, 'a')).toBe(app.connection('a').template);
});

it('closes by its deadline when a stop hook hangs', async () => {
  class Stuck {
    @PreDestroy() stop() {
      return new Promise(() => {});
    }
  }
  const lines: string[] = [];
  await (await run([Stuck], { shutdownTimeout: 1, logger: recordingLogger(lines) })).close();
  expect(lines).toContainEqual(expect.stringContaining('@PreDestroy method did not finish'));
});

it('keeps the topology, listeners and templates of named connections apart', async () => {
  @OnConnection('audit')
  class Audit {
    readonly seen: string[] = [];
    @Bean() log(): Queue {
      return new Queue('log');
    }
    @RabbitListener({ queues: 'log' }) on(text: string) {
      this.seen.push(text);
    }
  }
  @Component()
  class Bridge {
    constructor(@Qualifier('audit') readonly audit: RabbitTemplate) {}
    @RabbitListener({ queuesToDeclare: 'orders' }) on(text: string) {
      return this.audit.convertAndSend('log', text);
    }
  }
  const app = await run([Audit, Bridge], {}, { connections: { audit: { embedded: true } } });
  await app.get(RabbitTemplate).convertAndSend('orders', 'placed');
  await expect.poll(() => app.get(Audit).seen).toEqual(['placed']);
  expect(await app.get(RabbitAdmin).getQueueInfo('log')).toBeNull();
  expect(await app.get(RabbitAdmin, 'audit').getQueueInfo('orders')).toBeNull();
  expect(app.health().connections.map(({ name }) => name)).toEqual(['default', 'default', 'audit', 'audit']);
});

it('gives a duration to a @Value that wants a number, in milliseconds', async () => {
  class Timeouts {
    @Value('${unpaid:30m}') unpaid!: number;
    @Value('${lock:PT2S}') lock!: number;
  }
  expect({ ...(await run([Timeouts])).get(Timeouts) }).toEqual({ unpaid: 1_800_000, lock: 2000 });
});

it('finds exported components by glob, without their abstract bases', async () => {
  const directory = new URL('fixtures/scanned', import.meta.url);
  const app = await run([], {}, { scan: { patterns: '**/*.ts', directory } });
  expect(await app.get(RabbitTemplate).convertSendAndReceive('', 'greetings', 'Ada')).toBe('Hello, Ada');
  expect(app.listeners.ids.toSorted()).toEqual(['Farewells.on', 'Greetings.on']);
  await expect(run([], {}, { scan: { patterns: '*.js', directory } })).rejects.toThrow(/matched 0 modules/);
});

it("declares a stubbed listener's queue, and calls the stub if it has the method", async () => {
  const seen: string[] = [];
  for (const stub of [{}, { on: (text: string) => void seen.push(text) }]) {
    await using app = await launch({
      components: [Orders],
      stubs: [[Orders, stub]],
      settings: false,
      rabbitmq: { embedded: true, logLevel: 'silent' },
    });
    await app.get(RabbitTemplate).convertAndSend('orders', 'hello');
    await expect.poll(() => seen.length).toBe(app.listeners.ids.length);
  }
  expect(seen).toEqual(['hello']);
});

it('shows no password when it, or any part that a bean can hold, is logged', async () => {
  const password = 'open-sesame';
  const definitions = {
    vhosts: [{ name: '/' }],
    users: [{ name: 'shop', password, tags: [] }],
    permissions: [{ user: 'shop', vhost: '/', configure: '.*', write: '.*', read: '.*' }],
  };
  const embedded = await run([Orders], { embedded: { definitions }, username: 'shop', password });
  const url = embedded.broker!.url.replace('//', `//shop:${password}@`);
  const fromSettings = await run([Orders], {}, { settings: { env: { RABBITMQ_URL: url } } });
  for (const app of [embedded, fromSettings]) {
    const connection = app.connection();
    const { template, batchingTemplate, admin, connectionFactory } = connection;
    const parts = [connection, template, batchingTemplate, admin, connectionFactory, app.listeners, ...app.listeners];
    for (const part of [app, ...parts]) expect(inspect(part, { depth: 10, showHidden: true })).not.toContain(password);
    expect(JSON.stringify({ app })).not.toContain(password);
  }
});
