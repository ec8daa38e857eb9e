import type { Clock, UnitOfWork } from '#client';
import { transactionOf } from './database.js';
import { timestamp } from './tables.js';

/** The record of which messages have been handled. */
export class Inbox {
  constructor(
    private readonly schema: string,
    private readonly clock: Clock,
    private readonly onRecorded: () => void,
  ) {}

  /** A key that another transaction is recording waits for its end. In their order, two batches cannot deadlock. */
  async record(unit: UnitOfWork, queue: string, keys: readonly string[]): Promise<Set<string>> {
    const transaction = transactionOf(unit);
    const hexOf = (key: string): string => Buffer.from(key).toString('hex');
    const { rows } = await transaction.query(
      `insert into ${this.schema}.inbox select $1, decode(key, 'hex'), $3 from unnest($2::text[]) as key
       on conflict do nothing returning encode(key, 'hex') as key`,
      [queue, keys.map(hexOf).sort(), timestamp(this.clock.now())],
    );
    transaction.afterCommit(this.onRecorded);
    const fresh = new Set(rows.map(({ key }) => key));
    return new Set(keys.filter((key) => fresh.has(hexOf(key))));
  }
}
