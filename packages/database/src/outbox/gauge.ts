import type { AnyRow } from '../drivers/driver.js';
import { firstByIndex, milliseconds, PARKED, READY } from '../tables.js';

/** The figures are taken from no more rows than this. */
const MOST_COUNTED = 10_000;

/** The outbox's figures for health. They are columns of a statement that runs each second anyway. */
export class OutboxGauge {
  /** The clock's time at which the oldest message that is neither sent nor parked was written. */
  oldestUnsent: number | undefined;
  parked = 0;
  readonly columns: string;

  constructor(schema: string) {
    const rowsThat = (condition: string): string =>
      `(select created_at from ${schema}.outbox where ${condition} ${firstByIndex('waits_until, connection, id', MOST_COUNTED)}) as some_rows`;
    const waiting = `waits_until > ${READY} and waits_until < ${PARKED}`;
    const oldest = `least(
      (select min(created_at) from ${rowsThat(`waits_until = ${READY}`)}), (select min(created_at) from ${rowsThat(waiting)}))`;
    this.columns = `${milliseconds(oldest)} as oldest, (select count(*) from ${rowsThat(`waits_until = ${PARKED}`)})::int as parked`;
  }

  read({ oldest, parked }: AnyRow): void {
    this.oldestUnsent = oldest ? Number(oldest) : undefined;
    this.parked = parked;
  }
}
