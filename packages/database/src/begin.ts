import { AmqpError, hasCode, type Isolation, messageOf } from '#client';
import {
  type AnyRow,
  type Driver,
  type Queryable,
  type QueryResult,
  type Session,
  UNAVAILABLE,
} from './drivers/driver.js';
import { Slots } from './drivers/slots.js';
import { HeldRows } from './held-rows.js';
import { Opening } from './opening.js';

/** A replica's refusal of a held row, which leaves no doubt that nothing was committed. */
const READ_ONLY = '25006';

/** A transaction that has begun: our own, or another library's. */
export interface Begun extends Queryable {
  /** The library's own object, on which all that was asked for so far has been sent. */
  lend(): Promise<unknown>;
  /** Only our own has this. */
  readonly held?: HeldRows;
  commit(): Promise<void>;
  /** `isBusy` is whether a statement may be running, or yet be run on its client. It never rejects. */
  rollBack(isBusy: boolean): Promise<void>;
}

export function rolledBack(why: string, cause?: unknown): AmqpError {
  const cure = 'Let the error pass, or set a savepoint.';
  return new AmqpError('ROLLED_BACK', `The transaction was rolled back: ${why}, and its error was caught. ${cure}`, {
    cause,
  });
}

function mayHaveCommitted(failure: unknown): boolean {
  return hasCode(failure, UNAVAILABLE) && Object(Object(failure).cause).code !== READ_ONLY;
}

/** A transaction on a connection of the application's pool. `leave` is called once that is given back. */
class OwnTransaction implements Begun {
  readonly held: HeldRows;
  private readonly opening: Opening;

  constructor(
    private readonly session: Session,
    isolation: Isolation | undefined,
    private readonly leave: () => void,
  ) {
    this.opening = new Opening(session, isolation ? `begin isolation level ${isolation}` : 'begin');
    this.held = new HeldRows(this.opening);
  }

  query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    return this.held.query(sql, values);
  }

  async lend(): Promise<unknown> {
    await this.opening.open();
    await this.held.flush();
    return this.session.client;
  }

  async commit(): Promise<void> {
    const { session, opening, held } = this;
    let isSent = false;
    let answer: QueryResult;
    try {
      if (!opening.isOpen) await opening.open();
      isSent = !session.isLost;
      answer = await session.query(held.ending());
    } catch (cause) {
      await this.abort();
      if (!isSent || !mayHaveCommitted(cause)) throw cause;
      const message = `The transaction may or may not have been committed. ${messageOf(cause)}`;
      throw new AmqpError('COMMIT_UNKNOWN', message, { cause });
    }
    this.release();
    if (answer.command === 'ROLLBACK') throw rolledBack('one of its statements failed');
  }

  async rollBack(isBusy: boolean): Promise<void> {
    if (isBusy) return this.abort();
    try {
      if (this.opening.isUsed) await this.session.query('rollback');
      this.release();
    } catch {
      await this.abort();
    }
  }

  private release(): void {
    this.session.release();
    this.leave();
  }

  private abort(): Promise<void> {
    return this.session.abort().finally(this.leave);
  }
}

/** Transactions leave one connection free. Otherwise those that wait for a query outside them could wait for each other. */
export function beginnerOn(driver: Driver): (isolation: Isolation | undefined) => Promise<Begun> {
  const most = Math.max(1, driver.size - 1);
  const slots = new Slots(
    most,
    `all ${most} connections for transactions have been in use for 30 s. Do they wait for each other?`,
  );
  return async (isolation: Isolation | undefined): Promise<Begun> => {
    const leave = await slots.take();
    try {
      return new OwnTransaction(await driver.connect(), isolation, leave);
    } catch (error) {
      leave();
      throw error;
    }
  };
}
