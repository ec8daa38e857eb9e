import { ignore } from '#client';
import { type Cancellable, cancelStatement } from './cancel.js';
import {
  CONNECTION_WAIT,
  closed,
  Driver,
  missingLibrary,
  type Preface,
  type QueryResult,
  type Session,
  unavailable,
} from './driver.js';
import { type PgQueryClass, type PgResult, type PrefacedQueryClass, prefacedQueryFrom } from './prefaced-query.js';

export interface PgClient {
  query(sql: string, values?: unknown[]): Promise<PgResult | PgResult[]>;
}

interface PooledClient extends PgClient {
  on(event: 'error', listener: (error: Error) => void): unknown;
  removeListener(event: 'error', listener: (error: Error) => void): unknown;
  release(destroy?: boolean): void;
}

/** What is used of pg's `Pool`. Spelt out, so that a program without pg needs none of its types. */
export interface PgPool {
  readonly options?: { readonly max?: number };
  connect(callback: (error: Error | undefined, client: PooledClient | undefined) => void): void;
}

const PG_POOL_SIZE = 10;
/** A server that shuts down or starts, and one that has become a replica by a failover. */
const SERVER_GONE = /^(57P0[123]|25006)$/;

function resultOf<Row>(answer: PgResult | PgResult[]): QueryResult<Row> {
  const { rows, rowCount, command } = Array.isArray(answer) ? (answer.at(-1) as PgResult) : answer;
  return { rows: rows as Row[], rowCount: rowCount ?? rows.length, command };
}

export async function queryPg<Row>(
  client: PgClient,
  sql: string,
  values?: readonly unknown[],
): Promise<QueryResult<Row>> {
  return resultOf(await client.query(sql, values as unknown[]));
}

class PooledSession implements Session {
  private loss: unknown;
  private isReleased = false;

  /** Without a listener, the loss of a lent connection would end the process. */
  constructor(
    readonly client: PooledClient,
    private readonly lent: Set<Session>,
  ) {
    client.on('error', this.noteLoss);
    lent.add(this);
  }

  get isLost(): boolean {
    return this.loss !== undefined;
  }

  query<Row>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.run(() => this.client.query(sql, values as unknown[]));
  }

  protected async run<Row>(ask: () => Promise<PgResult | PgResult[]>): Promise<QueryResult<Row>> {
    if (this.loss) throw unavailable(this.loss);
    try {
      return resultOf(await ask());
    } catch (error) {
      const { code = '', severity } = Object(error);
      if (severity === 'FATAL' || SERVER_GONE.test(code)) this.noteLoss(error);
      throw this.loss ? unavailable(this.loss) : error;
    }
  }

  release(): void {
    if (this.isReleased) return;
    this.isReleased = true;
    this.lent.delete(this);
    // A broken one may yet report its loss.
    if (!this.loss) this.client.removeListener('error', this.noteLoss);
    this.client.release(this.loss !== undefined);
  }

  async abort(): Promise<void> {
    const mayBeRunning = !this.isReleased && !this.loss;
    this.noteLoss('its connection was closed, to end its transaction or the application.');
    if (mayBeRunning) await cancelStatement(this.client as unknown as Cancellable).catch(ignore);
    this.release();
  }

  private readonly noteLoss = (cause: unknown): void => {
    this.loss ??= cause;
  };
}

/** Only on a pool of our own, since a user's may have another kind of client, such as the native one. */
class PrefacingSession extends PooledSession {
  constructor(
    client: PooledClient,
    lent: Set<Session>,
    private readonly Query: PrefacedQueryClass,
  ) {
    super(client, lent);
  }

  queryAfter<Row>(preface: Preface, sql: string, values: readonly unknown[]): Promise<QueryResult<Row>> {
    const client = this.client as unknown as { query(query: object): void };
    const answer = (): Promise<PgResult> =>
      new Promise<PgResult>((resolve, reject) =>
        client.query(
          new this.Query(preface, sql, values, (error, result) => (error ? reject(error) : resolve(result))),
        ),
      );
    return this.run(answer);
  }
}

/** PostgreSQL through pg. It keeps no state on a connection, so a transaction-mode pooler may stand between. */
export class PoolDriver extends Driver {
  readonly size: number;
  private readonly lent = new Set<Session>();
  private isClosed = false;

  constructor(
    private readonly pool: PgPool,
    private readonly endPool?: () => Promise<void>,
    private readonly Query?: PrefacedQueryClass,
  ) {
    super();
    this.size = pool.options?.max ?? PG_POOL_SIZE;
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
    // NODE_PG_FORCE_NATIVE gives it the native client, which has no messages to write.
    const Query =
      'handleCommandComplete' in pg.Query.prototype
        ? prefacedQueryFrom(pg.Query as unknown as PgQueryClass)
        : undefined;
    return new PoolDriver(pool, () => pool.end(), Query);
  }

  /** With a callback, since pg may report the connection's loss before a promise has passed it on. */
  connect(): Promise<Session> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) return reject(closed());
      this.pool.connect((error, client) => {
        if (!client) return reject(unavailable(error));
        const { lent, Query } = this;
        const session = Query ? new PrefacingSession(client, lent, Query) : new PooledSession(client, lent);
        if (!this.isClosed) return resolve(session);
        session.release();
        reject(closed());
      });
    });
  }

  /** A statement that is still running would keep the process alive. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(Array.from(this.lent, (session) => session.abort()));
    await this.endPool?.();
  }
}
