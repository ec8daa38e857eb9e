import { ignore } from '#client';
import { CONNECTION_WAIT, Driver, missingLibrary, type QueryResult, type Session, unavailable } from './driver.js';

interface PgResult {
  rows: unknown[];
  rowCount?: number | null;
  command?: string;
}

export interface PgClient {
  query(sql: string, values?: unknown[]): Promise<PgResult | PgResult[]>;
}

interface PooledClient extends PgClient {
  on(event: 'error', listener: () => void): unknown;
  removeListener(event: 'error', listener: () => void): unknown;
  release(destroy?: boolean): void;
}

/** What is used of pg's `Pool`. Spelt out, so that a program without pg needs none of its types. */
export interface PgPool {
  connect(): Promise<PooledClient>;
}

/** Connection exceptions, and a server that shuts down or starts. */
const SERVER_GONE = /^(08|57P0[123])/;
/** After a failover, a pooled connection may lead to what is now a replica. */
const READ_ONLY = '25006';

export async function queryPg<Row>(
  client: PgClient,
  sql: string,
  values?: readonly unknown[],
): Promise<QueryResult<Row>> {
  const answer = await client.query(sql, values as unknown[]);
  const { rows, rowCount, command } = Array.isArray(answer) ? (answer.at(-1) as PgResult) : answer;
  return { rows: rows as Row[], rowCount: rowCount ?? rows.length, command };
}

class PooledSession implements Session {
  private isBroken = false;

  /** Without a listener, the loss of a lent connection would end the process. */
  constructor(readonly client: PooledClient) {
    client.on('error', this.noteLoss);
  }

  async query<Row>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    try {
      return await queryPg<Row>(this.client, sql, values);
    } catch (error) {
      const { code = '', severity } = Object(error);
      const isGone = this.isBroken || severity === 'FATAL' || SERVER_GONE.test(code);
      this.isBroken = isGone || code === READ_ONLY;
      throw isGone ? unavailable(error) : error;
    }
  }

  release(): void {
    // A broken one may yet report its loss.
    if (!this.isBroken) this.client.removeListener('error', this.noteLoss);
    this.client.release(this.isBroken);
  }

  async abort(): Promise<void> {
    this.noteLoss();
    this.release();
  }

  private readonly noteLoss = (): void => {
    this.isBroken = true;
  };
}

/** PostgreSQL through pg. It keeps no state on a connection, so a transaction-mode pooler may stand between. */
export class PoolDriver extends Driver {
  constructor(
    private readonly pool: PgPool,
    readonly close: () => Promise<void> = async (): Promise<void> => {},
  ) {
    super();
  }

  static async open(url: string, size: number): Promise<PoolDriver> {
    const { default: pg } = await import('pg').catch(missingLibrary('Connecting to PostgreSQL', 'pg'));
    const pool = new pg.Pool({
      connectionString: url,
      max: size,
      connectionTimeoutMillis: CONNECTION_WAIT,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      fallback_application_name: 'springhare',
    });
    // The pool drops an idle connection that is lost, and the next query tells of the outage.
    pool.on('error', ignore);
    return new PoolDriver(pool, () => pool.end());
  }

  async connect(): Promise<Session> {
    try {
      return new PooledSession(await this.pool.connect());
    } catch (error) {
      throw unavailable(error);
    }
  }
}
