import type { Queryable } from './drivers/driver.js';
import { Poller, type PollerParts, type Rest } from './poller.js';
import { milliseconds, timestamp } from './tables.js';

const MOST_AT_ONCE = 2000;
/** Records go in rounds that are this far apart, and so outlast their time by up to as much. */
const ROUND = 60_000;

/** Removes inbox records and completed sagas once they have been kept for the retention. */
export class Pruner {
  readonly poller: Poller;

  constructor(
    private readonly database: Queryable,
    private readonly schema: string,
    private readonly retention: number,
    private readonly parts: PollerParts,
  ) {
    this.poller = new Poller(parts, () => this.look());
  }

  readonly noteRecord = (): void => this.poller.expect(this.parts.clock.now() + this.retention + ROUND);

  private async look(): Promise<Rest> {
    const { schema, retention } = this;
    const prune = (table: string, column: string): string =>
      `delete from ${schema}.${table} where ctid = any(array(
         select ctid from ${schema}.${table} where ${column} <= $1 order by ${column} limit ${MOST_AT_ONCE} for update skip locked))
       returning 1`;
    const oldest = (table: string, column: string): string =>
      `(select min(${column}) from ${schema}.${table} where ${column} > $1)`;
    const { rows } = await this.database.query(
      `with records as (${prune('inbox', 'handled_at')}), sagas as (${prune('sagas', 'completed_at')})
       select greatest((select count(*) from records), (select count(*) from sagas))::int as pruned,
         ${milliseconds(`least(${oldest('inbox', 'handled_at')}, ${oldest('sagas', 'completed_at')})`)} as oldest`,
      [timestamp(Math.max(0, this.parts.clock.now() - retention))],
    );
    const [{ pruned, oldest: next } = {}] = rows;
    if (pruned === MOST_AT_ONCE) this.poller.wake();
    if (next) this.poller.expect(Number(next) + retention + ROUND);
    return { most: ROUND };
  }
}
