// The tables are filled by SQL, with copies of one row that the product has written.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { RabbitTemplate, Scheduler } from 'springhare';
import { expectCount, percentile } from '../../harness/index.js';
import { listenerOn } from '../shared/application.js';
import { createOrder, Order } from '../shared/order.js';
import { inTransaction, now, poolOn, type Site, startOn } from './site.js';

const DAY = 86_400_000;
const OPERATIONS = 300;
const PRUNED = 50_000;

type Costs = { value: number } & Record<string, number>;

/** Median microseconds, one at a time. */
async function cost(operation: (index: number) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let index = 0; index < OPERATIONS; index++) {
    const began = now();
    await operation(index);
    times.push((now() - began) * 1000);
  }
  return percentile(times, 0.5);
}

async function countOf(pool: pg.Pool, table: string): Promise<number> {
  return (await pool.query(`select count(*)::int from springhare.${table}`)).rows[0].count;
}

/** A commit that follows the fill at once would wait for the disk, and longer after the larger fill. */
async function settle(pool: pg.Pool): Promise<void> {
  await pool.query('analyze; checkpoint');
  await sleep(2000);
}

/** Makes the tables, and a table `model` with the columns of an order's message. */
async function prepare(site: Site): Promise<pg.Pool> {
  const [app, pool] = [await startOn(site), poolOn(site)];
  await app.get(Scheduler).schedule('', site.queue, createOrder(0), { delay: DAY });
  await app.close();
  await pool.query('create table model as select * from springhare.schedules; truncate springhare.schedules');
  return pool;
}

const COLUMNS = 'connection, exchange, routing_key, envelope, body';
const COPIES = `select connection, exchange, routing_key, envelope,
  convert_to(replace(convert_from(body, 'utf8'), '"id":0', '"id":' || n), 'utf8')`;
const NUMBERS = 'generate_series(0, $1 - 1) as n';

export async function schedules(site: Site, size: number): Promise<Costs> {
  const pool = await prepare(site);
  await pool.query(
    `insert into springhare.schedules (${COLUMNS}, id, due_at)
     select ${COLUMNS}, 'order-' || n || '-unpaid', now() + interval '1 day' + n * interval '1 second' from model, ${NUMBERS}`,
    [size],
  );
  await settle(pool);
  const handler = new EventEmitter();
  const app = await startOn(site, [listenerOn({ queues: [site.queue] }, Order, () => void handler.emit('order'))]);
  const scheduler = app.get(Scheduler);
  const schedule = (id: string, delay = DAY + Math.random() * size * 1000): Promise<string> =>
    scheduler.schedule('', site.queue, createOrder(0), { id, delay });
  /** Spread over the whole table, and apart for each `offset`. */
  const order = (index: number, offset: number): string => `order-${Math.floor(size / OPERATIONS) * index + offset}-`;
  await cost(() => schedule('warm-up').then((id) => scheduler.cancel(id)));
  const costs = {
    value: await cost((index) => schedule(`${order(index, 0)}new`)),
    replace: await cost((index) => schedule(`${order(index, 1)}unpaid`)),
    cancel: await cost(async (index) => {
      expectCount('cancelled', Number(await scheduler.cancel(`${order(index, 2)}unpaid`)), 1);
    }),
    'list the next 100': await cost(async () => expectCount('listed', (await scheduler.list()).length, 100)),
    'list by a prefix': await cost(async (index) => {
      expectCount('listed', (await scheduler.list({ prefix: order(index, 3) })).length, 1);
    }),
    'one falls due': await cost((index) => Promise.all([once(handler, 'order'), schedule(`due-${index}`, 0)])),
  };
  await app.close();
  expectCount('schedules', await countOf(pool, 'schedules'), size);
  return costs;
}

/** Microseconds for each record. A lock holds the work back until the application has started. */
async function pruning(site: Site, pool: pg.Pool, size: number): Promise<number> {
  const cutOff = new Date(Date.now() - DAY);
  await inTransaction(pool, async (client) => {
    await client.query('lock table springhare.inbox');
    await startOn(site, [], { retention: DAY });
  });
  const began = now();
  const oldest = 'select min(handled_at) from springhare.inbox';
  while ((await pool.query(oldest)).rows[0].min < cutOff) await sleep(5);
  const each = ((now() - began) * 1000) / PRUNED;
  expectCount('records', await countOf(pool, 'inbox'), size + OPERATIONS - PRUNED);
  return each;
}

export async function inbox(site: Site, size: number): Promise<Costs> {
  const pool = await prepare(site);
  await pool.query(
    `insert into springhare.inbox select $2, convert_to(md5(n::text)::uuid::text, 'utf8'),
       now() - interval '1 hour' * (case when n < ${PRUNED} then 48 else 1 end) + n * interval '1 millisecond' from ${NUMBERS}`,
    [size, site.queue],
  );
  await settle(pool);
  const known = await pool.query('select md5((n * $2)::text)::uuid as id from generate_series(0, $1 - 1) as n', [
    OPERATIONS,
    Math.floor(size / OPERATIONS),
  ]);
  // A duplicate calls no handler, so the end of its transaction is what is waited for.
  const own = poolOn(site);
  let [handled, recording]: [number, unknown] = [0, undefined];
  const transactions = new EventEmitter();
  own.on('connect', (client) => {
    const query = client.query.bind(client) as (sql: string, values?: unknown[]) => unknown;
    const watched = (sql: string, values?: unknown[]): unknown => {
      if (/^insert into \S+inbox/.test(sql)) recording = client;
      return query(sql, values);
    };
    Object.assign(client, { query: watched });
  });
  own.on('release', (_, client) => {
    if (client !== recording) return;
    recording = undefined;
    transactions.emit('end');
  });
  const listener = listenerOn({ queues: [site.queue], inbox: true }, Order, () => void handled++);
  const app = await startOn(site, [listener], { url: undefined, pool: own });
  const template = app.get(RabbitTemplate);
  const deliver = (messageId: string): Promise<unknown> =>
    Promise.all([once(transactions, 'end'), template.convertAndSend('', site.queue, createOrder(0), { messageId })]);
  const value = await cost(() => deliver(randomUUID()));
  const duplicate = await cost((index) => deliver(known.rows[index].id));
  await app.close();
  expectCount('handled', handled, OPERATIONS);
  return { value, 'a duplicate': duplicate, 'pruning one': await pruning(site, pool, size) };
}

/**
 * `fresh`: the planner has no statistics. `dead rows`: as many messages have gone before, and the statistics say that
 * the table is empty. `old snapshot`: an open transaction keeps PostgreSQL from passing over what has been sent.
 */
export type Backlog = 'fresh' | 'dead rows' | 'old snapshot';

/** Fills the outbox, and starts the application that drains it. */
export async function relayBacklog(site: Site, size: number, backlog: Backlog): Promise<void> {
  const pool = await prepare(site);
  const fill = (): Promise<unknown> =>
    pool.query(`insert into springhare.outbox (${COLUMNS}, created_at) ${COPIES}, now() from model, ${NUMBERS}`, [
      size,
    ]);
  await pool.query('alter table springhare.outbox set (autovacuum_enabled = false)');
  if (backlog === 'dead rows') {
    await fill();
    await pool.query('delete from springhare.outbox');
    await pool.query('analyze springhare.outbox');
  }
  await fill();
  await pool.query('checkpoint');
  if (backlog === 'old snapshot') await (await pool.connect()).query('begin isolation level repeatable read; select');
  await startOn(site);
}
