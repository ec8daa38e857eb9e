import { type Eventually, ignore } from '#client';
import type { AnyRow, Queryable, QueryResult } from './drivers/driver.js';

/** Characters of SQL. With more, the rows are written at once. */
const MOST_HELD = 2 ** 18;

/** The server knows nothing of a statement whose values the library has refused, and would commit the rest. */
const ABORT = "do $$ begin raise 'A statement of this transaction has failed in the client.'; end $$";

/** Runs a transaction's statements, and keeps inserts back until the next one, so that the last can go with the commit. */
export class HeldRows implements Queryable {
  private sql = '';
  private insert: string | undefined;
  private mayBeAborted = false;

  constructor(private readonly session: Queryable) {}

  get isHolding(): boolean {
    return this.sql !== '';
  }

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

  /** One script of the rows and `statement`, for the caller to run. If they fail, the server skips the rest. */
  before(statement: string): string {
    return this.sql ? `${this.take()}; ${statement}` : statement;
  }

  private take(): string {
    const { sql } = this;
    this.sql = '';
    this.insert = undefined;
    return sql;
  }

  private async run<Row>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    this.mayBeAborted = true;
    try {
      const result = await this.session.query<Row>(sql, values);
      this.mayBeAborted = false;
      return result;
    } catch (error) {
      if (!Object(error).severity) await this.session.query(ABORT).catch(ignore);
      throw error;
    }
  }
}
