import { AmqpError, type Clock, type UnitOfWork, within } from '#client';
import { transactionOf } from './database.js';
import { CONNECTION_WAIT, type Queryable } from './drivers/driver.js';
import { timestamp } from './tables.js';

function stillLocked(limit: number): AmqpError {
  return new AmqpError(
    'HANDLER_TIMEOUT',
    `The inbox could not record the message within ${limit} ms. An earlier attempt may still hold its lock, on a connection that the database has not seen close.`,
  );
}

/** The record of which messages have been handled. */
export class Inbox {
  constructor(
    private readonly schema: string,
    private readonly clock: Clock,
    private readonly onRecorded: () => void,
  ) {}

  /** Resolves to the keys that are new. */
  async record(unit: UnitOfWork, queue: string, keys: readonly string[], timeout: number): Promise<Set<string>> {
    const transaction = transactionOf(unit);
    const inserted = this.insert(transaction, queue, keys);
    // The second part is for the pool, whose own error then comes first.
    const limit = timeout + CONNECTION_WAIT;
    if (timeout > 0 && !(await within(limit, inserted))) throw stillLocked(limit);
    const fresh = await inserted;
    this.onRecorded();
    // An interceptor may call a failed handler again, or an error handler forgive it.
    transaction.repeatAfterRollBack(async (begun) => {
      if ((await this.insert(begun, queue, [...fresh])).size === fresh.size) return;
      throw new AmqpError(
        'ROLLED_BACK',
        'The transaction was rolled back, and a duplicate of its message has been handled since.',
      );
    });
    return new Set(fresh);
  }

  /** A key that another transaction is recording waits for its end. In their order, two batches cannot deadlock. */
  private async insert(transaction: Queryable, queue: string, keys: readonly string[]): Promise<Set<string>> {
    const hexOf = (key: string): string => Buffer.from(key).toString('hex');
    const { rows } = await transaction.query(
      `insert into ${this.schema}.inbox select $1, decode(key, 'hex'), $3 from unnest($2::text[]) as key
       on conflict do nothing returning encode(key, 'hex') as key`,
      [queue, keys.map(hexOf).sort(), timestamp(this.clock.now())],
    );
    const fresh = new Set(rows.map(({ key }) => key));
    return new Set(keys.filter((key) => fresh.has(hexOf(key))));
  }
}
