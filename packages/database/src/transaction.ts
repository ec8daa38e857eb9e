import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  Activity,
  type Eventually,
  type HeldSend,
  ISOLATIONS,
  type Isolation,
  ignore,
  invalidOption,
  UnitOfWork,
} from '#client';
import { type Begun, rolledBack } from './begin.js';
import type { AnyRow, Queryable, QueryResult } from './drivers/driver.js';
import type { HeldRows } from './held-rows.js';
import { lentClient } from './lent-client.js';
import { endedError, Span } from './span.js';
import { usesSavepoint } from './transaction-sql.js';

/** Rows for one statement. One with a large body is the last. */
const MOST_GATHERED = 200;
const LARGE_BODY = 2 ** 17;

type Preamble = (begun: Queryable) => Promise<void>;

/** One database transaction, which begins with its first statement. Its sends are rows that it writes. */
export class DatabaseTransaction extends UnitOfWork {
  /** PostgreSQL's id for it, if it is another library's. */
  joinedId: string | undefined;
  /** A unit that is rolled back and used again has another. */
  private span: Span | undefined;
  private gathering:
    | { readonly sql: string; readonly rows: object[]; readonly written: Promise<QueryResult> }
    | undefined;
  private reactions: (() => void)[] = [];
  private readonly preambles: Preamble[] = [];
  private isolation: Isolation | undefined;
  private inner = new Activity();
  private innerFailure: { error: unknown } | undefined;

  constructor(
    public begin: (isolation: Isolation | undefined) => Promise<Begun>,
    private readonly write: (transaction: DatabaseTransaction, send: HeldSend) => Eventually<unknown>,
  ) {
    super();
  }

  /** Whether another library commits it, at a time that is not known here. */
  get isJoined(): boolean {
    return this.joinedId !== undefined;
  }

  /** Whether every statement writes the kept rows first. Otherwise a savepoint could be set while a row is kept back. */
  get mayInsertLater(): boolean {
    return !this.isJoined && !this.span?.isLent;
  }

  async hold(send: HeldSend): Promise<void> {
    const written = this.write(this, send);
    if (written) await written;
  }

  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    this.refuseToPassSends(sql);
    // The caller may use its array again before this has had its turn.
    const given = Array.isArray(values) ? [...values] : values;
    return this.inTurn((begun) => begun.query<Row>(sql, given));
  }

  client(): Promise<unknown> {
    const client = this.inTurn((begun) => begun.lend());
    const { span } = this;
    if (!span) return client;
    span.isLent = true;
    const onStatement = (sql: unknown): void => {
      this.refuseToPassSends(sql);
      this.gathering = undefined;
    };
    return this.isJoined ? client : client.then((own) => lentClient(own as object, span, onStatement));
  }

  /** Has a row of literals written before the next statement, or with the commit. Ask `mayInsertLater` first. */
  insertLater(insert: string, row: string): Eventually<void> {
    const hold = ({ held }: Begun): Eventually<void> => (held as HeldRows).hold(insert, row);
    const free = this.ended ? undefined : this.span?.free;
    return free?.held?.canKeep(row) ? hold(free) : this.inTurn(hold);
  }

  /** Rows that wait for the same turn share one run of `sql`, which takes them as a JSON array, and then `joinedId`. */
  insert(sql: string, row: { readonly body: string }): Promise<QueryResult> {
    if (this.gathering?.sql !== sql || this.ended) {
      const rows: object[] = [];
      const written = this.inTurn((begun) => {
        if (this.gathering?.rows === rows) this.gathering = undefined;
        return begun.query(sql, [JSON.stringify(rows), this.joinedId ?? null]);
      });
      this.gathering = { sql, rows, written };
    }
    const { rows, written } = this.gathering;
    rows.push(row);
    if (rows.length >= MOST_GATHERED || row.body.length > LARGE_BODY) this.gathering = undefined;
    return written;
  }

  /** In a joined transaction, this runs when the joined work has ended. */
  afterCommit(reaction: () => void): void {
    this.reactions.push(reaction);
  }

  /** For what it has done already and must not be without, if it is rolled back and then goes on. */
  repeatAfterRollBack(preamble: Preamble): void {
    this.preambles.push(preamble);
  }

  /** A handler whose message is lost must take no lock that its next delivery would wait for. */
  override abandon(): Promise<void> {
    this.ended = true;
    return this.end();
  }

  /** Half of a failed inner transaction must not be committed with the outer one. */
  override async nest<T>(work: () => T | Promise<T>): Promise<T> {
    const { inner } = this;
    inner.begin();
    try {
      return await work();
    } catch (error) {
      if (inner === this.inner) this.innerFailure ??= { error };
      throw error;
    } finally {
      inner.end();
    }
  }

  /** A transaction that has begun cannot be made stricter. */
  async demand(wanted: Isolation): Promise<void> {
    if (!this.span && !this.isJoined) {
      if (ISOLATIONS.indexOf(wanted) > ISOLATIONS.indexOf(this.isolation as Isolation)) this.isolation = wanted;
      return;
    }
    const { rows } = await this.query("select current_setting('transaction_isolation') as level");
    if (ISOLATIONS.indexOf(rows[0]?.level) >= ISOLATIONS.indexOf(wanted)) return;
    throw invalidOption(
      `A ${wanted} transaction cannot join one that is ${rows[0]?.level}. Give the outer one that isolation, or the listener inbox: { isolation }.`,
    );
  }

  /** Work that was not awaited would otherwise be committed in half: its query, and not the send that follows it. */
  override async commit(): Promise<void> {
    // Such work may be between two steps, or have only kept a row back.
    if (this.span) await nextTurn();
    while (this.inner.count + this.approaching.count + (this.span?.statements.count ?? 0) > 0) {
      await Promise.all([this.inner.idle(), this.approaching.idle(), this.span?.statements.idle()]);
      await nextTurn();
    }
    if (this.preambles.length > 0 && !this.span) await this.inTurn(ignore);
    await super.commit();
  }

  protected async apply(committed: () => void): Promise<void> {
    const { span, innerFailure } = this;
    if (innerFailure) throw rolledBack('a transaction within it failed', innerFailure.error);
    if (span) {
      const begun = span.free ?? (await span.inTurn((ready) => ready));
      if (span.isOver) throw endedError();
      span.isOver = true;
      this.span = undefined;
      await begun.commit();
    }
    committed();
    for (const react of this.reactions.splice(0)) react();
  }

  protected async discard(): Promise<void> {
    const { span, reactions } = this;
    this.span = this.gathering = this.innerFailure = undefined;
    this.reactions = [];
    this.inner = new Activity();
    // Its owner may commit it all the same.
    if (this.isJoined) for (const react of reactions) react();
    if (span) await span.rollBack();
  }

  /** Waiting for such a send instead would never end, if its own interceptor had asked. */
  private refuseToPassSends(sql: unknown): void {
    if (this.expectedSends === 0 || !usesSavepoint(sql)) return;
    throw invalidOption(
      'A savepoint cannot be set or returned to while a send is still with its validation or an interceptor. Await the send first.',
    );
  }

  private async beginWith(preambles: readonly Preamble[]): Promise<Begun> {
    const begun = await this.begin(this.isolation);
    try {
      for (const preamble of preambles) await preamble(begun);
      return begun;
    } catch (error) {
      await begun.rollBack(false);
      throw error;
    }
  }

  private inTurn<T>(work: (begun: Begun) => Eventually<T>): Promise<T> {
    if (this.ended) return Promise.reject(endedError());
    const { preambles } = this;
    this.gathering = undefined;
    this.span ??= new Span(preambles.length > 0 ? this.beginWith([...preambles]) : this.begin(this.isolation));
    return this.span.inTurn(work);
  }
}
