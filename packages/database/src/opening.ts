import { ignore } from '#client';
import { type AnyRow, CONNECTION_WAIT, type Queryable, type QueryResult, type Session } from './drivers/driver.js';
import { answerWithin } from './drivers/silence.js';

/** Runs a transaction's statements, one at a time, and sends its `begin` with the first where the session can. */
export class Opening implements Queryable {
  /** Whether anything may have been sent, and so needs a rollback. */
  isUsed = false;
  private isOpen = false;
  /** Once `begin` has failed, nothing may run, even if its error is caught. */
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly session: Session,
    private readonly begin: string,
  ) {}

  /** For what uses the session without passing through here. */
  async open(): Promise<void> {
    if (this.failure) throw this.failure.error;
    if (!this.isOpen) await this.expect(this.session.query(this.begin));
  }

  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.isOpen ? this.session.query(sql, values) : this.first(sql, values);
  }

  private async first<Row>(sql: string, values: readonly unknown[] | undefined): Promise<QueryResult<Row>> {
    const { session } = this;
    if (
      this.failure ||
      !session.queryAfter ||
      !Array.isArray(values) ||
      values.length === 0 ||
      typeof sql !== 'string'
    ) {
      await this.open();
      return session.query(sql, values);
    }
    let result!: Promise<QueryResult<Row>>;
    await this.expect(
      new Promise<void>((onDone, reject) => {
        result = session.queryAfter?.<Row>({ sql: this.begin, onDone }, sql, values) as typeof result;
        result.then(ignore, reject);
      }),
    );
    return await result.catch((error: Error) => {
      // As pg does, so that the stack leads to the caller and not to the socket.
      Error.captureStackTrace(error);
      throw error;
    });
  }

  private async expect(begun: Promise<unknown>): Promise<void> {
    this.isUsed = true;
    try {
      // A pooler answers this only when it has a connection to spare.
      await answerWithin(CONNECTION_WAIT, this.session, begun);
      this.isOpen = true;
    } catch (error) {
      // Otherwise pg has refused a value of the statement, which fails no transaction. A second `begin` does no harm.
      if (Object(error).severity || this.session.isLost) this.failure = { error };
      throw error;
    }
  }
}
