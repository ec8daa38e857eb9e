import { mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { ignore, invalidOption } from '#client';
import { lockDirectory, type Unlock } from './directory-lock.js';
import { Driver, missingLibrary, type QueryResult, type Session } from './driver.js';
import { PARSERS, takingAnyDate } from './embedded-types.js';
import { Slots } from './slots.js';

interface LiteResult {
  rows: unknown[];
  affectedRows?: number;
  command?: string;
}

/** What is used of PGlite. */
interface Lite {
  query(sql: string, values: unknown[]): Promise<LiteResult>;
  exec(sql: string): Promise<LiteResult[]>;
  close(): Promise<void>;
}

/**
 * PostgreSQL sets an alarm to write its statistics within 10 s, and that timer would keep the process alive. This
 * writes them now, and puts an alarm that rings at once in its place.
 */
const CLEAR_ALARM = 'set statement_timeout = 1; select pg_stat_force_next_flush(); reset statement_timeout';

const STILL_LENT =
  'the embedded database has one connection, and a transaction has kept it for 30 s. That transaction may be waiting for this query.';

/** Two on one directory would both start, and overwrite each other's commits. */
async function claim(dataDir: string): Promise<Unlock> {
  await mkdir(dataDir, { recursive: true });
  const unlock = await lockDirectory(dataDir);
  if (unlock) return unlock;
  throw invalidOption(
    `The data directory ${resolve(dataDir)} is in use by another embedded database: stop that application, or choose ` +
      'another dataDir. To share a database, set DATABASE_URL.',
  );
}

/** PGlite in this process. Its one connection is lent in turns. */
export class EmbeddedDriver extends Driver {
  readonly size = 1;
  private readonly turns = new Slots(1, STILL_LENT);

  private constructor(
    private readonly lite: Lite,
    private readonly unlock: Unlock | undefined,
  ) {
    super();
  }

  static async open(dataDir?: string): Promise<EmbeddedDriver> {
    const name = '@electric-sql/pglite';
    const { PGlite, types } = await import('@electric-sql/pglite').catch(
      missingLibrary('database: { embedded }', name),
    );
    const unlock = dataDir ? await claim(dataDir) : undefined;
    try {
      const serializers = takingAnyDate(types.serializers);
      return new EmbeddedDriver(await PGlite.create({ dataDir, parsers: PARSERS, serializers }), unlock);
    } catch (error) {
      await unlock?.();
      throw error;
    }
  }

  async connect(): Promise<Session> {
    const { lite } = this;
    const release = await this.turns.take();
    const query = async <Row>(sql: string, values: readonly unknown[] = []): Promise<QueryResult<Row>> => {
      const result = values.length > 0 ? await lite.query(sql, [...values]) : (await lite.exec(sql)).at(-1);
      const { rows = [], affectedRows, command } = result ?? {};
      return { rows: Array.from(rows, (row) => ({ ...(row as Row) })), rowCount: affectedRows || rows.length, command };
    };
    return { client: lite, query, release, abort: () => query('rollback').then(release, release) };
  }

  /** Leaves it as new, and lets the process end. */
  async wipe(): Promise<void> {
    await this.query('discard all');
    await this.query(`
      do $$ declare name text; begin
        for name in select nspname from pg_namespace where nspname !~ '^(pg_|information_schema$)' loop
          execute format('drop schema %I cascade', name);
        end loop;
      end $$;
      create schema public`);
    await this.query(CLEAR_ALARM);
  }

  async close(): Promise<void> {
    await this.lite.close().catch(ignore);
    await this.unlock?.();
  }
}
