import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import pg from 'pg';
import { Component, Database, RabbitAdmin, RabbitListener, RabbitTemplate, Scheduler } from 'springhare';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { FaultProxy } from '../support/proxy.js';
import { type Postgres, startPgBouncer, startPostgres } from './launcher.js';
import { column, deploy, gate, query, range, recorder } from './support.js';

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
beforeEach(() => postgres.start());
afterAll(() => postgres?.close());

const patiently = { timeout: 60_000 };

test.each(['stop', 'kill'] as const)(
  'an outage by %s shows in health, parks nothing and ends by itself',
  async (end) => {
    const { url, start } = await deploy(await postgres.createDatabase());
    await query(url, 'create table payments (number int)');
    const [entered, held] = [gate(), gate()];
    // With one attempt, a failure that counted would park the message.
    const options = { retry: { maxAttempts: 1 }, concurrency: 2 };
    @Component()
    class Payments {
      constructor(
        private readonly db: Database,
        private readonly rabbit: RabbitTemplate,
      ) {}

      @RabbitListener({ ...options, queuesToDeclare: 'pay', inbox: true })
      async pay({ number }: { number: number }): Promise<void> {
        await this.db.query('insert into payments values ($1)', [number]);
        await this.rabbit.convertAndSend('', 'paid', { number });
        entered.open();
        await held.opened;
      }

      @RabbitListener({ ...options, queuesToDeclare: 'look' })
      async look(): Promise<void> {
        await this.db.query('select 1');
        await this.rabbit.convertAndSend('', 'paid', { number: 20 });
      }
    }
    const { Recorder, payloads } = recorder('paid');
    const app = await start([Payments, Recorder]);
    const [db, rabbit, admin] = [app.get(Database), app.get(RabbitTemplate), app.get(RabbitAdmin)];
    expect(app.health()).toMatchObject({ status: 'UP', database: { state: 'up' } });
    await rabbit.convertAndSend('', 'pay', { number: 0 });
    await entered.opened;

    await postgres[end]();
    held.open();
    for (const number of range(9)) await rabbit.convertAndSend('', 'pay', { number: number + 1 });
    await rabbit.convertAndSend('', 'look', {});
    await expect(db.transaction(() => rabbit.convertAndSend('', 'paid', { number: -1 }))).rejects.toThrow();
    await expect.poll(() => app.health(), patiently).toMatchObject({ status: 'DOWN', live: true });
    expect(app.health().database?.state).toBe('down');
    await expect.poll(async () => (await admin.getQueueInfo('look'))?.messageCount).toBe(0);

    await postgres.start();
    await expect.poll(() => app.health(), patiently).toMatchObject({ status: 'UP', database: { state: 'up' } });
    const paid = () =>
      payloads()
        .map(({ number }) => number)
        .sort((a, b) => a - b);
    await expect.poll(paid, patiently).toEqual([...range(10), 20]);
    expect(await column(url, 'select number from payments order by 1')).toEqual(range(10));
    expect([await admin.listParked('pay'), await admin.listParked('look')]).toEqual([[], []]);
  },
);

test('an idle application notices an outage, and its schedules go on afterwards', async () => {
  const { start } = await deploy(await postgres.createDatabase());
  const { Recorder, payloads } = recorder('due');
  const app = await start([Recorder]);
  await app.get(Scheduler).schedule('', 'due', { id: 'due' }, { id: 'due', delay: 500 });

  await postgres.kill();
  await expect.poll(() => app.health().status, patiently).toBe('DOWN');
  await postgres.start();

  await expect.poll(() => app.health().status, patiently).toBe('UP');
  await expect.poll(() => payloads()[0], patiently).toEqual({ id: 'due' });
});

test('a transaction whose connection is ended rejects, sends nothing, and leaves the application working', async () => {
  const { url, start } = await deploy(await postgres.createDatabase());
  const { Recorder, payloads } = recorder('placed');
  const app = await start([Recorder]);
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const endOthers = `select pg_terminate_backend(pid, 60000) from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid()`;

  const cut = db.transaction(async () => {
    await db.query('select 1');
    await rabbit.convertAndSend('', 'placed', { id: 'cut' });
    await query(url, endOthers);
  });

  await expect(cut).rejects.toThrow();
  await expect.poll(() => db.query('select 1').then(() => app.health().status), patiently).toBe('UP');
  await db.transaction(() => rabbit.convertAndSend('', 'placed', { id: 'next' }));
  await expect.poll(payloads, patiently).toEqual([{ id: 'next' }]);
});

test('an application closes during an outage, and another handles what it held', async () => {
  const { start } = await deploy(await postgres.createDatabase());
  let calls = 0;
  class Payments {
    @RabbitListener({ queuesToDeclare: 'pay', inbox: true, retry: { maxAttempts: 1 } })
    pay(): void {
      calls++;
    }
  }
  const app = await start([Payments]);
  await postgres.stop();
  await app.get(RabbitTemplate).convertAndSend('', 'pay', {});
  await expect.poll(() => app.health().status, patiently).toBe('DOWN');

  await app.close();
  await postgres.start();
  await start([Payments]);

  await expect.poll(() => calls).toBe(1);
});

test('while the broker is away too, health does not say that the database is back', async () => {
  const { url, start, broker, log } = await deploy(await postgres.createDatabase());
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
  onTestFinished(() => pool.end());
  const app = await start([], { database: { pool } });
  await broker.close();
  await postgres.stop();
  await expect.poll(() => app.health().database?.state, patiently).toBe('down');

  // That many take long enough for every kind of background work to have its turn.
  const attempts = vi.spyOn(pool, 'connect');
  await expect.poll(() => attempts.mock.calls.length, patiently).toBeGreaterThan(10);

  expect(log.filter(({ text }) => text.includes('The database is back'))).toEqual([]);
});

test('a database that stops answering, and leaves its connections open, shows in health', async () => {
  const proxy = await FaultProxy.start(await postgres.createDatabase());
  onTestFinished(() => proxy.close());
  const { start } = await deploy(proxy.url);
  const { Recorder, payloads } = recorder('due');
  const app = await start([Recorder]);
  // With connections to spare, the pool opens no new one, which would time out.
  await Promise.all(range(8).map(() => app.get(Database).query('select pg_sleep(0.1)')));

  proxy.stall();
  await expect.poll(() => app.health().database?.state, patiently).toBe('down');
  proxy.resume();

  await expect.poll(() => app.health().status, patiently).toBe('UP');
  await app.get(Scheduler).schedule('', 'due', { id: 'due' }, { delay: 1 });
  await expect.poll(payloads, patiently).toEqual([{ id: 'due' }]);
});

test('an outage behind PgBouncer shows in health, parks nothing and ends by itself', async () => {
  const pooler = await startPgBouncer(await postgres.createDatabase());
  onTestFinished(() => pooler.close());
  const { start } = await deploy(pooler.url);
  let calls = 0;
  class Payments {
    @RabbitListener({ queuesToDeclare: 'pay', inbox: true, retry: { maxAttempts: 1 } })
    pay(): void {
      calls++;
    }
  }
  const app = await start([Payments]);

  await postgres.stop();
  await app.get(RabbitTemplate).convertAndSend('', 'pay', {});
  await expect.poll(() => app.health().database?.state, patiently).toBe('down');
  await postgres.start();

  await expect.poll(() => [app.health().status, calls], patiently).toEqual(['UP', 1]);
  expect(await app.get(RabbitAdmin).listParked('pay')).toEqual([]);
});

test('an inbox listener with a timeout gets past a message whose record stays locked', async () => {
  const { url, start } = await deploy(await postgres.createDatabase());
  const handled: string[] = [];
  class Payments {
    @RabbitListener({ queuesToDeclare: 'pay', inbox: true, timeout: 1000, retry: { maxAttempts: 1 } })
    pay(name: string): void {
      handled.push(name);
    }
  }
  const app = await start([Payments]);
  const lost = new pg.Client(url);
  await lost.connect();
  onTestFinished(() => lost.end());
  await lost.query("begin; insert into springhare.inbox values ('pay', 'locked', now())");

  for (const messageId of ['locked', 'next'])
    await app.get(RabbitTemplate).convertAndSend('', 'pay', messageId, { messageId });

  await expect.poll(() => handled, patiently).toEqual(['next']);
  const parked = () => app.get(RabbitAdmin).listParked('pay');
  await expect.poll(parked).toMatchObject([{ error: expect.stringContaining('may still hold its lock') }]);
});

/** A proxy that, once armed, has the server's shutdown notice follow each login in the same packet. */
async function shutdownAtLogin(url: string) {
  const ready = Buffer.from('Z\0\0\0\x05I');
  const fields = 'SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0';
  const notice = Buffer.from(`E\0\0\0${String.fromCharCode(4 + fields.length)}${fields}`);
  const proxy = { url, isArmed: false };
  const server = createServer((client) => {
    const { isArmed } = proxy;
    const upstream = connect(Number(new URL(url).port), '127.0.0.1');
    client.pipe(upstream);
    upstream.on('data', (chunk) => {
      if (isArmed && chunk.subarray(-ready.length).equals(ready)) client.end(Buffer.concat([chunk, notice]));
      else client.write(chunk);
    });
    client.on('error', () => {}).on('close', () => upstream.destroy());
    upstream.on('error', () => {}).on('close', () => client.destroySoon());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  proxy.url = Object.assign(new URL(url), { port: (server.address() as AddressInfo).port }).href;
  return proxy;
}

test.each(['url', 'pool'])(
  'a shutdown just as a connection opens does not end the process, with a %s',
  async (kind) => {
    const proxy = await shutdownAtLogin(await postgres.createDatabase());
    const pool = new pg.Pool({ connectionString: proxy.url, max: 20 }).on('error', () => {});
    onTestFinished(() => pool.end());
    const { start } = await deploy(proxy.url);
    const db = (await start([], kind === 'pool' ? { database: { pool } } : {})).get(Database);
    const uncaught = vi.fn();
    process.on('uncaughtException', uncaught);
    onTestFinished(() => void process.off('uncaughtException', uncaught));

    proxy.isArmed = true;
    const codes = await Promise.all(range(12).map(() => db.query('select 1').catch(({ code }) => code)));

    expect(uncaught).not.toHaveBeenCalled();
    expect(codes).toContain('DATABASE_UNAVAILABLE');
  },
);
