// Each way writes an order's row and sends the order. All publish with the same template: persistent, and confirmed.
import { randomUUID } from 'node:crypto';
import { Logger, run as runGraphile } from 'graphile-worker';
import {
  DatabaseSetup,
  getDisabledLogger,
  initializeMessageStorage,
  initializePollingMessageListener,
  type PollingListenerConfig,
} from 'pg-transactional-outbox';
import { Database, RabbitTemplate } from 'springhare';
import { expectCount } from '../../harness/index.js';
import { startApplication } from '../shared/application.js';
import { keepInFlight, stopwatch } from '../shared/meter.js';
import { createOrder, type Order } from '../shared/order.js';
import { AT_ONCE, inTransaction, now, POOL_SIZE, poolOn, type Site, startOn } from './site.js';

interface Queryable {
  query(sql: string, values?: unknown[]): Promise<{ rows: { count?: number }[] }>;
}

interface Shop {
  database: Queryable;
  place(order: Order): Promise<unknown>;
}

const insert = (database: Queryable, { id, customer }: Order): Promise<unknown> =>
  database.query('insert into orders values ($1, $2)', [id, customer]);

async function senderTo({ url, queue }: Site): Promise<(order: unknown) => Promise<void>> {
  const template = (await startApplication(url)).get(RabbitTemplate);
  return (order: unknown): Promise<void> => template.convertAndSend('', queue, order);
}

async function outbox(site: Site): Promise<Shop> {
  const app = await startOn(site);
  const [database, template] = [app.get(Database), app.get(RabbitTemplate)];
  const place = (order: Order): Promise<void> =>
    database.transaction(async () => {
      await insert(database, order);
      await template.convertAndSend('', site.queue, order);
    });
  return { database, place };
}

async function commitThenSend(site: Site): Promise<Shop> {
  const [pool, send] = [poolOn(site), await senderTo(site)];
  const place = async (order: Order): Promise<void> => {
    await inTransaction(pool, (client) => insert(client, order));
    await send(order);
  };
  return { database: pool, place };
}

async function graphile(site: Site): Promise<Shop> {
  const [pool, send] = [poolOn(site), await senderTo(site)];
  await runGraphile({
    connectionString: site.databaseUrl,
    maxPoolSize: POOL_SIZE,
    concurrency: 100,
    noHandleSignals: true,
    logger: new Logger(() => () => {}),
    taskList: { publish: send },
    // Its documentation advises this batching for a high rate.
    preset: { worker: { localQueue: { size: 500 }, completeJobBatchDelay: 50, failJobBatchDelay: 50 } },
  });
  const place = (order: Order): Promise<void> =>
    inTransaction(pool, async (client) => {
      await insert(client, order);
      await client.query("select graphile_worker.add_job('publish', $1)", [JSON.stringify(order)]);
    });
  return { database: pool, place };
}

async function transactionalOutbox(site: Site): Promise<Shop> {
  const [pool, send, logger] = [poolOn(site), await senderTo(site), getDisabledLogger()];
  const names = { schema: 'public', table: 'outbox', nextMessagesName: 'next_messages' };
  const setup = { ...names, outboxOrInbox: 'outbox', database: 'postgres', listenerRole: 'postgres' } as const;
  const { dropAndCreateTable, createPollingFunction, setupPollingIndexes } = DatabaseSetup;
  for (const sql of [dropAndCreateTable, createPollingFunction, setupPollingIndexes]) await pool.query(sql(setup));
  const connections = { connectionString: site.databaseUrl, max: POOL_SIZE };
  const config: PollingListenerConfig = {
    outboxOrInbox: 'outbox',
    dbListenerConfig: connections,
    settings: {
      dbSchema: names.schema,
      dbTable: names.table,
      nextMessagesFunctionName: names.nextMessagesName,
      nextMessagesPollingIntervalInMs: 10,
      // A message whose row its own poll has locked waits this long, which is 5 s by default.
      nextMessagesLockInMs: 250,
      enableMaxAttemptsProtection: false,
      enablePoisonousMessageProtection: false,
    },
  };
  // By default it takes 5 at a time, after a slow start.
  const batchSizeStrategy = async (): Promise<number> => 100;
  initializePollingMessageListener(config, { handle: ({ payload }) => send(payload) }, logger, { batchSizeStrategy });
  const store = initializeMessageStorage(config, logger);
  const kind = { aggregateType: 'order', messageType: 'placed', concurrency: 'parallel' } as const;
  const place = (order: Order): Promise<void> =>
    inTransaction(pool, async (client) => {
      await insert(client, order);
      await store({ ...kind, id: randomUUID(), aggregateId: String(order.id), payload: order }, client);
    });
  return { database: pool, place };
}

const ways = { outbox, commitThenSend, graphile, transactionalOutbox };
export type Way = keyof typeof ways;

let shop: Shop;
let placed = 0;

export async function open(site: Site, way: Way): Promise<void> {
  shop = await ways[way](site);
  await shop.database.query('create table orders (id integer primary key, customer text not null)');
}

/** Commits `count` more orders. Gives the time of the first `begin`, and the CPU time for each until the last commit. */
export async function place(count: number): Promise<{ began: number; CPU: number }> {
  const [began, stop] = [now(), stopwatch()];
  await keepInFlight(
    AT_ONCE,
    (started) => started < count,
    () => shop.place(createOrder(placed++)),
  );
  return { began, CPU: stop(count).CPU };
}

export async function verify(): Promise<void> {
  const { rows } = await shop.database.query('select count(*)::int from orders');
  expectCount('rows', rows[0]?.count ?? 0, placed);
}
