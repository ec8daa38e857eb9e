import type { Eventually } from '#client';
import { type AnyRow, isFromServer, type Queryable, type QueryResult } from './drivers/driver.js';

/** Characters of SQL. With more, the rows are written at once. */
const MOST_HELD = 2 ** 18;

/** The server knows nothing of a statement that the library has refused or given up, and would commit the rest. */
const ABORT = "do $$ begin raise 'A statement of this transaction has failed in the client.'; end $$";

/** Runs a transaction's statements, and keeps inserts back until the next one, so that the last can go with the commit. */
export class HeldRows implements Queryable {
  private sql = '';
  private insert: string | undefined;
  private mayBeAborted = false;
  /** Whether the server could not be told of a failure. */
  private mustRollBack = false;

  constructor(private readonly session: Queryable) {}

  /** In an aborted transaction, the failure is this row's. It must not befall a later `rollback to`. */
  canKeep(row: string): boolean {
    return !this.mayBeAborted && this.sql.length + row.length <= MOST_HELD;
  }

  /** `insert` ends in `values`, and `row` is a list of literals in parentheses. What it cannot keep, it writes. */
  hold(insert: string, row: string): Eventually<void> {
    const keeps = this.canKeep(row);
    this.sql += insert === this.insert ? `, ${row}` : `${this.sql && '; '}${insert} ${row}`;
    this.insert = insert;
    return keeps ? undefined : this.flush();
  }

  async flush(): Promise<void> {
    if (this.sql) await this.run(this.take());
  }

  /** The rows go first, since the statement may set a savepoint or return to one. */
  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.sql ? this.flush().then(() => this.run<Row>(sql, values)) : this.run(sql, values);
  }

  /** The script that ends the transaction, for the caller to run. If its rows fail, the server skips the commit. */
  ending(): string {
    if (this.mustRollBack) return 'rollback';
    return this.sql ? `${this.take()}; commit` : 'commit';
  }

  /** Runs a statement, and sees to it that any failure aborts the transaction. */
  async watch<T>(run: () => Eventually<T>): Promise<T> {
    this.mayBeAborted = true;
    try {
      const result = await run();
      this.mayBeAborted = false;
      return result;
    } catch (error) {
      if (!isFromServer(error)) this.mustRollBack ||= !isFromServer(await this.session.query(ABORT).catch(Object));
      throw error;
    }
  }

  private take(): string {
    const { sql } = this;
    this.sql = '';
    this.insert = undefined;
    return sql;
  }

  private run<Row>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.watch(() => this.session.query<Row>(sql, values));
  }
}
