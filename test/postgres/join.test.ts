import knex from 'knex';
import pg from 'pg';
import { Database, Message, RabbitTemplate, Scheduler } from 'springhare';
import { describe, expect, onTestFinished, test } from 'vitest';
import { codeOf } from '../database/setup.js';
import { libraries } from './libraries.js';
import { column, deploy, query, range, recorder } from './support.js';

const HOUR = 3_600_000;
const undo = new Error('Undo');

describe.each(Object.keys(libraries))('%s', (name) => {
  async function setUp() {
    const { url, start } = await deploy();
    await query(url, 'create table orders (id text primary key)');
    const { Recorder, messages, payloads } = recorder('placed');
    const app = await start([Recorder]);
    const library = await libraries[name]!(url);
    onTestFinished(async () => void (await library.close()));
    const [db, rabbit, scheduler] = [app.get(Database), app.get(RabbitTemplate), app.get(Scheduler)];
    const send = (payload: object) => rabbit.convertAndSend('', 'placed', payload);
    return {
      ...{ url, library, db, rabbit, scheduler, messages, payloads, send },
      joined: <T>(work: () => Promise<T>) => library.transaction((tx) => db.join(tx, work)),
      orders: () => column(url, 'select id from orders order by id'),
      /** All that earlier transactions have sent, since a later one's message comes after theirs. */
      async arrived() {
        await db.transaction(() => send({ last: true }));
        await expect.poll(() => payloads().at(-1)).toEqual({ last: true });
        return payloads().slice(0, -1);
      },
    };
  }

  test('sends go out in order after a commit, and not after a rollback', async () => {
    const { library, db, send, orders, arrived, payloads } = await setUp();
    const place = (id: string, andThen: () => unknown) =>
      library.transaction(async (tx, insert) => {
        await insert(id);
        const result = await db.join(tx, async () => {
          await send({ id, part: 0 });
          await Promise.all([1, 2].map((part) => send({ id, part })));
          return 'result';
        });
        await andThen();
        return result;
      });

    await expect(place('undone', () => Promise.reject(undo))).rejects.toBe(undo);
    expect(await place('kept', async () => expect(await arrived()).toEqual([]))).toBe('result');

    await expect.poll(() => payloads().slice(1)).toEqual(range(3).map((part) => ({ id: 'kept', part })));
    expect(await orders()).toEqual(['kept']);
  });

  test('binary bodies and odd headers arrive as they do without a transaction', async () => {
    const { rabbit, joined, messages } = await setUp();
    const headers = {
      text: `'"\\ ? ?? $1 :name {a,b} %s \u0000 é 🐇`,
      'a?b$2': '',
      bytes: Buffer.from([0, 255, 92, 39]),
      large: 2 ** 40,
      fraction: -0.25,
      flag: false,
      nothing: null,
      nested: { list: [1, 'two', { three: true }] },
      price: { '!': 'decimal', value: { places: 2, digits: 1999 } },
    };
    const properties = { headers, type: "it's ?", correlationId: '$1', priority: 3, timestamp: new Date(1e12) };
    const bodies = [Buffer.from(range(256)), Buffer.alloc(0), Buffer.alloc(300_000, '\\x00\u0000')];
    const sendAll = async () => {
      for (const body of bodies) await rabbit.send('', 'placed', new Message(body, properties));
    };

    await sendAll();
    await joined(sendAll);

    await expect.poll(() => messages.length).toBe(6);
    const seen = messages.map(({ body, properties }) => ({
      ...properties,
      deliveryTag: 0,
      messageId: '',
      body: body.toString('hex'),
    }));
    expect(seen.slice(3)).toEqual(seen.slice(0, 3));
    expect(seen[3]).toMatchObject({ headers, body: bodies[0]!.toString('hex') });
  });

  test('db.query runs in the transaction', async () => {
    const { library, db, orders } = await setUp();
    const attempt = library.transaction(async (tx, insert) => {
      await insert('theirs');
      await db.join(tx, async () => {
        await db.query('insert into orders values ($1)', ['ours']);
        expect((await db.query('select id from orders order by id')).rows).toEqual([{ id: 'ours' }, { id: 'theirs' }]);
        expect((await db.outside(() => db.query('select id from orders'))).rows).toEqual([]);
      });
      throw undo;
    });
    await expect(attempt).rejects.toBe(undo);
    expect(await orders()).toEqual([]);
  });

  test('db.query gives the rows and their count, whatever the statement', async () => {
    const { db, joined } = await setUp();
    const results = await joined(async () => [
      await db.query('insert into orders values ($1), ($2), ($3)', ['a', 'b', 'c']),
      await db.query(`update orders set id = 'd' where id = $1 returning id`, ['c']),
      await db.query('update orders set id = id'),
      await db.query('delete from orders where id = $1 returning id', ['a']),
      await db.query('delete from orders where id = $1', ['absent']),
      await db.query('with gone as (delete from orders where id = $1 returning id) select id from gone', ['b']),
      await db.query('select id as order_id from orders for update'),
      await db.query(`with one as (select 1) /* select */ UPDATE orders set id = 'returning' -- returning`),
    ]);
    expect(results.map(({ rows, rowCount }) => [rows, rowCount])).toEqual([
      [[], 3],
      [[{ id: 'd' }], 1],
      [[], 3],
      [[{ id: 'a' }], 1],
      [[], 0],
      [[{ id: 'b' }], 1],
      [[{ order_id: 'd' }], 1],
      [[], 1],
    ]);
  });

  test('db.query leaves the SQL and its values as they are', async () => {
    const { db, joined } = await setUp();
    const sql = `select $2::text as second, $1::int + $1::int as twice, $3::text[] as list, $4::text as nothing,
      '$1 ? \\? :name' as literal, $$ $2 $$ as quoted, '{"a":1}'::jsonb ? 'a' as "has $1?" -- it's $9?`;
    const { rows } = await joined(() => db.query(sql, [21, '? $1', ['a,b', '"'], null]));
    expect(rows).toEqual([
      {
        second: '? $1',
        twice: 42,
        list: ['a,b', '"'],
        nothing: null,
        literal: '$1 ? \\? :name',
        quoted: ' $2 ',
        'has $1?': true,
      },
    ]);
  });

  test('schedule, cancel and list are part of the transaction', async () => {
    const { scheduler, joined, payloads } = await setUp();
    const waiting = async () => (await scheduler.list()).map(({ id }) => id).sort();
    const schedule = (id: string, delay: number) => scheduler.schedule('', 'placed', { id }, { id, delay });
    await schedule('old', HOUR);
    const change = async () => {
      await schedule('new', HOUR);
      expect([await scheduler.cancel('old'), await scheduler.cancel('absent')]).toEqual([true, false]);
      const [only, ...others] = await scheduler.list();
      expect([only, others]).toMatchObject([{ id: 'new', routingKey: 'placed' }, []]);
      expect(only!.message.body.toString()).toBe('{"id":"new"}');
    };

    await expect(joined(() => change().then(() => Promise.reject(undo)))).rejects.toBe(undo);
    expect(await waiting()).toEqual(['old']);
    await joined(change);
    expect(await waiting()).toEqual(['new']);

    await joined(() => schedule('new', 1));
    await expect.poll(payloads).toEqual([{ id: 'new' }]);
  });

  test('what is not a transaction is refused, and the work does not run', async () => {
    const { library, db, send, arrived } = await setUp();
    for (const [what, handle] of Object.entries(library.notTransactions)) {
      let ran = false;
      const refusal = await db
        .join(handle, () => {
          ran = true;
          return send({ what });
        })
        .catch((error) => error);
      expect.soft({ what, ran, message: refusal?.message }).toEqual({
        what,
        ran: false,
        message: expect.stringMatching(/db\.join.*transaction/s),
      });
    }
    expect(await arrived()).toEqual([]);
  });

  test('a transaction that has ended is refused', async () => {
    const { library, db, send, arrived } = await setUp();
    const ended = await library.transaction(async (tx) => tx);
    await expect(db.join(ended, () => send({}))).rejects.toThrow(/transaction/i);
    expect(await arrived()).toEqual([]);
  });
});

test('a Knex transaction that has ended does not write in the next one on its connection', async () => {
  const { url, start } = await deploy();
  const db = (await start()).get(Database);
  const library = knex({ client: 'pg', connection: url, pool: { min: 0, max: 1 } });
  onTestFinished(() => library.destroy());
  const ended = await library.transaction();
  await ended.commit();

  const late = library.transaction(() => db.join(ended, () => db.query('select 1')));

  await expect(late).rejects.toMatchObject({ code: 'NOT_A_TRANSACTION' });
});

test.each(['rollback', 'commit', 'rollback; begin'])("nothing is written after the owner's %s", async (ending) => {
  const { url, start } = await deploy();
  const app = await start();
  const [db, rabbit, scheduler] = [app.get(Database), app.get(RabbitTemplate), app.get(Scheduler)];
  const client = new pg.Client(url).on('error', () => {});
  onTestFinished(() => client.end());
  await client.connect();
  await scheduler.schedule('', 'nowhere', {}, { id: 'old', delay: HOUR });

  await client.query('begin');
  const codes = await db.join(client, async () => {
    await client.query(ending);
    const sends = range(3).map((n) => rabbit.convertAndSend('', 'nowhere', n));
    const changes = [scheduler.schedule('', 'nowhere', {}, { id: 'new', delay: HOUR }), scheduler.cancel('old')];
    return Promise.all([...sends, ...changes].map(codeOf));
  });
  await client.query('commit');

  expect(codes).toEqual(range(5).map(() => 'TRANSACTION_ENDED'));
  expect(await column(url, 'select id from springhare.outbox')).toEqual([]);
  expect(await column(url, 'select id from springhare.schedules')).toEqual(['old']);
});
