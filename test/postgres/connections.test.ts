import { once } from 'node:events';
import pg from 'pg';
import { Database, RabbitListener, RabbitTemplate } from 'springhare';
import { expect, onTestFinished, test, vi } from 'vitest';
import { codeOf } from '../database/setup.js';
import { FaultProxy } from '../support/proxy.js';
import { column, deploy, gate, query, range, recorder } from './support.js';

async function withNotes() {
  const deployed = await deploy();
  await query(deployed.url, 'create table notes (note integer)');
  return { ...deployed, notes: () => column(deployed.url, 'select note from notes order by note') };
}

test('a statement that pg has given up is not committed, and a lent client keeps the order of every kind of call', async () => {
  const { url, start, notes } = await withNotes();
  const pool = new pg.Pool({ connectionString: url, query_timeout: 1000 }).on('error', () => {});
  onTestFinished(() => pool.end());
  const db = (await start([], { database: { pool } })).get(Database);
  const slow = () => codeOf(db.query('insert into notes select 1 from pg_sleep(2.5)'));
  await expect(db.transaction(slow)).rejects.toThrow();

  await db.transaction(async () => {
    const client = await db.client<pg.PoolClient>();
    void db.query('insert into notes values (2)');
    client.query('update notes set note = note + 1', () => {});
    await once(client.query(new pg.Query('update notes set note = note * 2')), 'end');
  });
  expect(await notes()).toEqual([6]);
});

test('a timeout ends the statement that is running, and the client that was lent', async () => {
  const { start, notes } = await withNotes();
  const late: string[] = [];
  let calls = 0;
  class Slow {
    @RabbitListener({
      queuesToDeclare: 'in',
      inbox: true,
      timeout: 1000,
      retry: { initialInterval: 1, maxAttempts: 9 },
    })
    async handle() {
      const call = ++calls;
      const client = await app.get(Database).client<pg.PoolClient>();
      if (call === 1) await client.query('select pg_sleep(600)').catch(() => {});
      const inserted = client.query('insert into notes values ($1)', [call === 1 ? 1 : 2]);
      if (call === 1) late.push(await inserted.then(String, () => 'refused'));
      else await inserted;
    }
  }
  const app = await start([Slow]);
  await app.get(RabbitTemplate).convertAndSend('in', {});
  await expect.poll(async () => [await notes(), late]).toEqual([[2], ['refused']]);
});

test('handlers that query outside their transactions do not use up a small pool', async () => {
  const { start, url, notes } = await withNotes();
  class Nosy {
    @RabbitListener({ queuesToDeclare: 'in', inbox: true, concurrency: 8 })
    async handle() {
      const db = app.get(Database);
      await db.outside(() => db.query('select pg_sleep(0.01)'));
      await db.query('insert into notes values (1)');
    }
  }
  const app = await start([Nosy], { database: { url, poolSize: 2 } });
  await Promise.all(range(20).map((n) => app.get(RabbitTemplate).convertAndSend('in', n)));
  await expect.poll(notes).toHaveLength(20);
});

test('a transaction that outlasts the application writes nothing, and gives its connection back', async () => {
  const { start, url, notes } = await withNotes();
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
  onTestFinished(() => pool.end());
  const app = await start([], { database: { pool }, rabbitmq: { shutdownTimeout: 100 } });
  const db = app.get(Database);
  const [begun, closed] = [gate(), gate()];
  const work = async () => {
    await db.query('insert into notes values (1)').then(begun.open);
    await closed.opened;
    await db.query('insert into notes values (2)');
  };
  const outcomes = Promise.all([codeOf(db.transaction(work)), codeOf(db.query('select pg_sleep(600)'))]);
  await begun.opened;
  await app.close();
  closed.open();
  expect([await outcomes, await notes()]).toEqual([['DATABASE_UNAVAILABLE', 'DATABASE_UNAVAILABLE'], []]);
  await expect.poll(() => pool.totalCount - pool.idleCount).toBe(0);
});

test('the last sends go with the commit, unless they are many', async () => {
  const { start, url } = await withNotes();
  const { Recorder, payloads } = recorder('out');
  const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
  onTestFinished(() => pool.end());
  const app = await start([Recorder], { database: { pool } });
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const spy = vi.spyOn(pg.Client.prototype, 'query');
  onTestFinished(() => spy.mockRestore());
  const inserts = () => spy.mock.calls.map(([sql]) => String(sql)).filter((sql) => /^insert into \S+outbox/.test(sql));

  await db.transaction(async () => {
    await db.query('insert into notes values (1)');
    for (const n of range(2)) await rabbit.convertAndSend('out', { n });
  });
  expect(inserts()).toEqual([expect.stringMatching(/; commit$/)]);

  await db.transaction(async () => {
    for (const n of range(200)) await rabbit.convertAndSend('out', { n: n + 2, filler: 'x'.repeat(5000) });
  });
  expect(Math.max(...inserts().map((sql) => sql.length))).toBeLessThan(300_000);
  await expect.poll(() => payloads().map(({ n }) => n)).toEqual(range(202));
});

test('a commit is unknown only if its connection is lost after it was sent', async () => {
  const { start, url, notes } = await withNotes();
  const proxy = await FaultProxy.start(url);
  onTestFinished(() => proxy.close());
  const pool = new pg.Pool({ connectionString: proxy.url }).on('error', () => {});
  onTestFinished(() => pool.end());
  const app = await start([], { database: { pool } });
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const work = () => db.query('insert into notes values (1)').then(() => rabbit.convertAndSend('out', 1));

  const lostBefore = db.transaction(async () => {
    await work();
    const client = await db.client<pg.PoolClient>();
    await new Promise((resolve) => client.once('error', resolve) && proxy.cut());
  });
  expect(await codeOf(lostBefore)).toBe('DATABASE_UNAVAILABLE');

  const readOnly = () => db.query('set transaction read only').then(() => rabbit.convertAndSend('out', 1));
  await expect.poll(() => db.transaction(readOnly).catch((error) => error.message)).toMatch(/^The database.*read-only/);

  proxy.inspect = (chunk) => !chunk.includes('; commit');
  await expect.poll(() => codeOf(db.transaction(work))).toBe('COMMIT_UNKNOWN');
  expect(await notes()).toEqual([]);
});

test('begin goes with the first statement, and nothing runs if it fails', async () => {
  const { start, url, notes } = await withNotes();
  const proxy = await FaultProxy.start(url);
  onTestFinished(() => proxy.close());
  const db = (await start([], { database: { url: proxy.url } })).get(Database);
  const note = (n: unknown) => db.query('insert into notes values ($1) returning note', [n]);
  const chunks: string[] = [];
  proxy.inspect = (chunk) => chunks.push(String(chunk)) > 0;
  expect(await db.transaction(() => note(1))).toEqual({ rows: [{ note: 1 }], rowCount: 1, command: 'INSERT' });
  expect(chunks).toContainEqual(expect.stringMatching(/begin.*insert into notes/s));

  proxy.inspect = (chunk) => {
    if (chunk.includes('begin\0')) chunk.write('bogus', chunk.indexOf('begin\0'));
    return true;
  };
  const codes: string[] = [];
  const stubborn = db.transaction(async () => void codes.push(await codeOf(note(2)), await codeOf(note(3))));
  expect([await codeOf(stubborn), ...codes]).toEqual(['42601', '42601', '42601']);

  proxy.inspect = undefined;
  const unwritable = { toPostgres: () => JSON.parse('') };
  await expect(db.transaction(() => note(unwritable))).rejects.toThrow(SyntaxError);
  expect(await codeOf(db.transaction(() => codeOf(note('text')).then(() => codeOf(note(4)))))).toBe('ROLLED_BACK');
  expect(await codeOf(db.transaction(() => note(unwritable).catch(() => codeOf(note(5)))))).toBe('ROLLED_BACK');
  expect(await notes()).toEqual([1]);
});
