import pg from 'pg';
import { Database, RabbitListener, RabbitTemplate } from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { codeOf } from '../database/setup.js';
import { column, deploy, gate, query, range } from './support.js';

async function withNotes() {
  const deployed = await deploy();
  await query(deployed.url, 'create table notes (note integer)');
  return { ...deployed, notes: () => column(deployed.url, 'select note from notes order by note') };
}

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
