import pg from 'pg';
import { type DatabaseOptions, RabbitApplication } from 'springhare';
import type { Place } from '../shared/queue.js';

export const AT_ONCE = 16;
export const POOL_SIZE = 20;

/** A queue, and a PostgreSQL. Without `databaseUrl`, the database is the embedded one. */
export interface Site extends Place {
  databaseUrl?: string;
}

export function startOn(
  { url, databaseUrl }: Site,
  components: object[] = [],
  options: DatabaseOptions = {},
): Promise<RabbitApplication> {
  const source = databaseUrl ? { url: databaseUrl, poolSize: POOL_SIZE } : { embedded: true };
  return RabbitApplication.run({
    components,
    settings: false,
    rabbitmq: { url, logLevel: 'warn' },
    database: { ...source, ...options },
  });
}

export function poolOn({ databaseUrl }: Site): pg.Pool {
  return new pg.Pool({ connectionString: databaseUrl, max: POOL_SIZE });
}

export async function inTransaction(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<unknown>): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query('begin');
    await work(client);
    await client.query('commit');
  } finally {
    client.release();
  }
}

/** Milliseconds on a clock that all processes of the machine share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6;
