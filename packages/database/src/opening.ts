import {
  type AnyRow,
  CONNECTION_WAIT,
  isFromServer,
  type Queryable,
  type QueryResult,
  type Session,
} from './drivers/driver.js';
import { answerWithin } from './drivers/silence.js';

/** Runs a transaction's statements, one at a time, and sends its `begin` with the first where the session can. */
export class Opening implements Queryable {
  /** Whether anything may have been sent, and so needs a rollback. */
  isUsed = false;
  isOpen = false;
  /** Once `begin` has failed, nothing may run, even if its error is caught. */
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly session: Session,
    private readonly begin: string,
  ) {}

  /** For what uses the session without passing through here. */
  async open(): Promise<void> {
    if (this.failure) throw this.failure.error;
    if (!this.isOpen) await this.expect((onBegun) => this.session.query(this.begin).then(onBegun));
  }

  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    const { session } = this;
    if (this.isOpen) return session.query(sql, values);
    const hasValues = typeof sql === 'string' && Array.isArray(values) && values.length > 0;
    if (this.failure || !session.queryAfter || !hasValues) return this.open().then(() => session.query(sql, values));
    const prefacing = session as Required<Session>;
    return this.expect((onDone) => prefacing.queryAfter<Row>({ sql: this.begin, onDone }, sql, values));
  }

  private async expect<T>(send: (onBegun: () => void) => Promise<T>): Promise<T> {
    this.isUsed = true;
    try {
      // A pooler answers `begin` only when it has a connection to spare.
      return await answerWithin(CONNECTION_WAIT, this.session, (onHeard) =>
        send(() => {
          onHeard();
          this.isOpen = true;
        }),
      );
    } catch (error) {
      // As pg does, so that the stack leads to the caller and not to the socket.
      if (this.isOpen) Error.captureStackTrace(Object(error));
      // Otherwise pg has refused a value of the statement, and a second `begin` does no harm.
      else if (isFromServer(error) || this.session.isLost) this.failure = { error };
      throw error;
    }
  }
}
