import { AmqpError, messageOf } from '#client';

// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the columns, and may or may not name them.
export type AnyRow = Record<string, any>;

export interface QueryResult<Row = AnyRow> {
  readonly rows: Row[];
  /** How many rows the statement returned or changed. */
  readonly rowCount: number;
  /** The first word of PostgreSQL's answer, such as `INSERT`. */
  readonly command?: string;
}

export interface Queryable {
  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>>;
}

/** A statement that returns no rows, and goes ahead of another. */
export interface Preface {
  readonly sql: string;
  onDone(): void;
}

/** One connection, lent to one user. */
export interface Session extends Queryable {
  /** The library's own object. */
  readonly client: unknown;
  /** Whether its connection is known to be gone, so that a statement would not be sent. */
  readonly isLost?: boolean;
  /** Runs a statement with values after another, in one round trip. Not every session can. */
  queryAfter?<Row>(preface: Preface, sql: string, values: readonly unknown[]): Promise<QueryResult<Row>>;
  release(): void;
  /** Ends the transaction and its statement, and releases the connection. */
  abort(): Promise<void>;
}

const MAY_BEGIN = /\b(begin|start\s+transaction)\b/i;

export abstract class Driver implements Queryable {
  /** The most connections that it has. */
  abstract readonly size: number;
  abstract connect(): Promise<Session>;
  abstract close(): Promise<void>;

  async query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    const session = await this.connect();
    try {
      return await session.query<Row>(sql, values);
    } finally {
      // A script that fails between its `begin` and its `commit` must not leave the next user in that transaction.
      if (!values?.length && MAY_BEGIN.test(sql)) await session.abort();
      else session.release();
    }
  }
}

export const UNAVAILABLE = 'DATABASE_UNAVAILABLE';
/** How long a query waits for a connection, in milliseconds. */
export const CONNECTION_WAIT = 30_000;

export function unavailable(cause: unknown): AmqpError {
  return new AmqpError(UNAVAILABLE, `The database is not available: ${messageOf(cause)}`, { cause });
}

/** The server's errors have a severity, and the library's own have none. */
export function isFromServer(error: unknown): boolean {
  return Object(error).severity !== undefined;
}

export function closed(): AmqpError {
  return new AmqpError('CLOSED', 'The query was not run: the application has been closed.');
}

export function missingLibrary(option: string, name: string): (cause: unknown) => never {
  return (cause: unknown): never => {
    throw new AmqpError('MISSING_LIBRARY', `${option} needs the package ${name}. Run: npm install ${name}`, { cause });
  };
}
