import { PrismaPg } from '@prisma/adapter-pg';
import { PrismaClient } from '@prisma/client';
import { drizzle } from 'drizzle-orm/node-postgres';
import { pgTable, text } from 'drizzle-orm/pg-core';
import { drizzle as drizzleOnPostgresJs } from 'drizzle-orm/postgres-js';
import knex from 'knex';
import { CamelCasePlugin, Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import postgres from 'postgres';
import { DataSource, EntitySchema } from 'typeorm';

/** One library, as its users would use it on a table `orders (id text)`. */
export interface Library {
  /** Commits if `work` resolves. `insert` adds an order in the library's own way. */
  transaction<T>(work: (tx: object, insert: (id: string) => PromiseLike<unknown>) => Promise<T>): Promise<T>;
  /** What a user might pass by mistake. */
  notTransactions: Record<string, object>;
  close(): Promise<unknown>;
}

const orders = pgTable('orders', { id: text().primaryKey() });
const Order = new EntitySchema<{ id: string }>({ name: 'orders', columns: { id: { type: 'text', primary: true } } });
const kysely = (connectionString: string) =>
  new Kysely<{ orders: { id: string } }>({ dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString }) }) });
const typeorm = (url: string) => new DataSource({ type: 'postgres', url, entities: [Order] }).initialize();

async function settle<T>(work: Promise<T>, commit: () => Promise<unknown>, rollback: () => Promise<unknown>) {
  const result = await work.catch(async (error) => {
    await rollback();
    throw error;
  });
  await commit();
  return result;
}

export const libraries: Record<string, (url: string) => Promise<Library>> = {
  async pg(connectionString) {
    const pool = new pg.Pool({ connectionString });
    const idle = await pool.connect();
    return {
      async transaction(work) {
        const client = await pool.connect();
        await client.query('begin');
        return settle(
          work(client, (id) => client.query('insert into orders values ($1)', [id])),
          () => client.query('commit'),
          () => client.query('rollback'),
        ).finally(() => client.release());
      },
      notTransactions: { pool, 'client without begin': idle },
      close() {
        idle.release();
        return pool.end();
      },
    };
  },

  async Kysely(url) {
    const db = kysely(url);
    return {
      transaction: (work) =>
        db.transaction().execute((tx) => work(tx, (id) => tx.insertInto('orders').values({ id }).execute())),
      notTransactions: { db },
      close: () => db.destroy(),
    };
  },

  async 'Kysely, with startTransaction and a plugin'(url) {
    const db = kysely(url).withPlugin(new CamelCasePlugin());
    return {
      async transaction(work) {
        const tx = await db.startTransaction().execute();
        return settle(
          work(tx, (id) => tx.insertInto('orders').values({ id }).execute()),
          () => tx.commit().execute(),
          () => tx.rollback().execute(),
        );
      },
      notTransactions: { builder: db.transaction() },
      close: () => db.destroy(),
    };
  },

  async Drizzle(url) {
    const db = drizzle(url);
    return {
      transaction: (work) => db.transaction((tx) => work(tx, (id) => tx.insert(orders).values({ id }))),
      notTransactions: { db },
      close: () => db.$client.end(),
    };
  },

  async 'Drizzle, on Postgres.js'(url) {
    const db = drizzleOnPostgresJs(postgres(url, { prepare: false }));
    return {
      transaction: (work) => db.transaction((tx) => work(tx, (id) => tx.insert(orders).values({ id }))),
      notTransactions: { db },
      close: () => db.$client.end(),
    };
  },

  async Knex(connection) {
    const db = knex({ client: 'pg', connection });
    return {
      transaction: (work) => db.transaction((tx) => work(tx, (id) => tx('orders').insert({ id }))),
      notTransactions: { db },
      close: () => db.destroy(),
    };
  },

  async TypeORM(url) {
    const source = await typeorm(url);
    return {
      transaction: (work) => source.transaction((manager) => work(manager, (id) => manager.insert(Order, { id }))),
      notTransactions: { source, manager: source.manager, repository: source.getRepository(Order) },
      close: () => source.destroy(),
    };
  },

  async 'TypeORM, with a query runner'(url) {
    const source = await typeorm(url);
    const idle = source.createQueryRunner();
    return {
      async transaction(work) {
        const runner = source.createQueryRunner();
        await runner.startTransaction();
        return settle(
          work(runner, (id) => runner.manager.insert(Order, { id })),
          () => runner.commitTransaction(),
          () => runner.rollbackTransaction(),
        ).finally(() => runner.release());
      },
      notTransactions: { runner: idle, manager: idle.manager },
      close: () => idle.release().then(() => source.destroy()),
    };
  },

  async Prisma(connectionString) {
    const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString }) });
    const patience = { maxWait: 60_000, timeout: 60_000 };
    return {
      transaction: (work) => prisma.$transaction((tx) => work(tx, (id) => tx.order.create({ data: { id } })), patience),
      notTransactions: { prisma, extended: prisma.$extends({}) },
      close: () => prisma.$disconnect(),
    };
  },

  async 'Prisma, extended'(connectionString) {
    const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString }) }).$extends({});
    const patience = { maxWait: 60_000, timeout: 60_000 };
    return {
      transaction: (work) => prisma.$transaction((tx) => work(tx, (id) => tx.order.create({ data: { id } })), patience),
      notTransactions: { model: prisma.order },
      close: () => prisma.$disconnect(),
    };
  },
};
