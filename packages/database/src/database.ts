import { AmqpError, ISOLATIONS, type Isolation, invalidOption, type UnitOfWork, type UnitsOfWork } from '#client';
import type { Begun } from './begin.js';
import type { AnyRow, Driver, QueryResult } from './drivers/driver.js';
import { queryableOf, transactionIdIn } from './drivers/foreign.js';
import { DatabaseTransaction } from './transaction.js';
import { beginsTransaction, endsTransaction } from './transaction-sql.js';

export interface TransactionOptions {
  /** Within another transaction, that must be at least as strict. Default: the database's, which is `read committed` as a rule. */
  isolation?: Isolation;
}

export interface DatabaseParts {
  readonly driver: Driver;
  readonly units: UnitsOfWork;
}

export function transactionOf(unit: UnitOfWork): DatabaseTransaction {
  if (unit instanceof DatabaseTransaction) return unit;
  throw new AmqpError('HANDLER_TIMEOUT', 'The query was not run: its transaction ended when the handler timed out.');
}

/**
 * The application's PostgreSQL. What is sent in one of its transactions goes out if and only if that commits.
 * @example
 * await db.transaction(async () => {
 *   await db.query('insert into orders values ($1)', [order.id]);
 *   await rabbit.convertAndSend('orders', 'placed', order);
 * });
 */
export class Database {
  /** Behind a function, so that logging a bean cannot print the password. */
  constructor(private readonly parts: () => DatabaseParts) {}

  /** Whether the calling code runs in a transaction's scope, also if that has ended. */
  get isInTransaction(): boolean {
    return this.parts().units.current !== undefined;
  }

  /** Runs in the calling code's transaction, if it has one. `values` are for `$1`, `$2` and so on. */
  async query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    const { driver, units } = this.parts();
    const { current } = units;
    if (current && endsTransaction(sql))
      throw invalidOption('db.query cannot end a transaction. Return to commit it, and throw to roll it back.');
    if (current) return transactionOf(current).query(sql, values);
    // The next query may get another connection, and the next user would get this one's open transaction.
    if (beginsTransaction(sql)) throw invalidOption('db.query cannot begin a transaction. Use db.transaction.');
    return driver.query(sql, values);
  }

  /** Commits the queries and sends of `work`, and of all that it calls, if it succeeds. Within a transaction, it joins that. */
  async transaction<T>(work: () => T | Promise<T>, { isolation }: TransactionOptions = {}): Promise<T> {
    const { units } = this.parts();
    if (isolation !== undefined && !ISOLATIONS.includes(isolation))
      throw invalidOption(`isolation must be one of: ${ISOLATIONS.join(', ')}.`);
    const { current } = units;
    const run = (transaction: DatabaseTransaction): T | Promise<T> =>
      isolation ? transaction.demand(isolation).then(work) : work();
    return current && !current.ended ? current.nest(() => run(transactionOf(current))) : this.open(run);
  }

  /**
   * Writes the sends, schedules and queries of `work` in another library's transaction, which that library commits.
   * @example await kysely.transaction().execute((tx) => db.join(tx, () => rabbit.publish(OrderPlaced, order)));
   */
  async join<T>(transaction: object, work: () => T | Promise<T>): Promise<T> {
    const { query } = queryableOf(transaction);
    const id = await transactionIdIn({ query });
    const leaveToOwner = async (): Promise<void> => {};
    return this.open((joined) => {
      joined.joinedId = id;
      joined.begin = async (): Promise<Begun> => ({
        lend: async (): Promise<unknown> => transaction,
        query,
        commit: leaveToOwner,
        rollBack: leaveToOwner,
      });
      return work();
    });
  }

  /** Runs `work` in no database transaction, so that its sends go out at once and it may outlast the caller's. */
  outside<T>(work: () => T): T {
    return this.parts().units.exit(work);
  }

  /** The pg client, or the PGlite, that the calling code's transaction runs on. Do not keep it past the transaction. */
  async client<Client = unknown>(): Promise<Client> {
    const { current } = this.parts().units;
    if (!current) throw new AmqpError('NOT_A_TRANSACTION', 'db.client works only within a transaction.');
    return transactionOf(current).client() as Promise<Client>;
  }

  private open<T>(work: (transaction: DatabaseTransaction) => T | Promise<T>): Promise<T> {
    const { units } = this.parts();
    return units.exit(() => units.run(() => work(units.current as DatabaseTransaction)));
  }
}
