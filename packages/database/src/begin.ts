import { AmqpError, hasCode, type Isolation, ignore, messageOf } from '#client';
import { type Driver, type Queryable, type QueryResult, UNAVAILABLE } from './drivers/driver.js';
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

async function begin(driver: Driver, isolation: Isolation | undefined, leave: () => void): Promise<Begun> {
  const session = await driver.connect();
  const abort = (): Promise<void> => session.abort().finally(leave);
  const orAbort = <T>(work: Promise<T>): Promise<T> =>
    work.catch((error: unknown) => abort().then(() => Promise.reject(error)));
  const release = (): void => {
    session.release();
    leave();
  };
  const end = async (sql: string): Promise<QueryResult> => {
    const result = await orAbort(session.query(sql));
    release();
    return result;
  };
  const opening = new Opening(session, isolation ? `begin isolation level ${isolation}` : 'begin');
  const held = new HeldRows(opening);
  return {
    async lend(): Promise<unknown> {
      await opening.open();
      await held.flush();
      return session.client;
    },
    held,
    query: held.query.bind(held),
    async commit(): Promise<void> {
      await orAbort(opening.open());
      const { isLost } = session;
      const { command } = await end(held.before('commit')).catch((cause: unknown) => {
        if (isLost || !hasCode(cause, UNAVAILABLE) || Object(Object(cause).cause).code === READ_ONLY) throw cause;
        const message = `The transaction may or may not have been committed. ${messageOf(cause)}`;
        throw new AmqpError('COMMIT_UNKNOWN', message, { cause });
      });
      if (command === 'ROLLBACK') throw rolledBack('one of its statements failed');
    },
    async rollBack(isBusy: boolean): Promise<void> {
      if (isBusy) await abort();
      else if (opening.isUsed) await end('rollback').catch(ignore);
      else release();
    },
  };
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
    return begin(driver, isolation, leave).catch((error: unknown) => {
      leave();
      throw error;
    });
  };
}
