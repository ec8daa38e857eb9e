import type { Queryable } from '../drivers/driver.js';
import type { OutboxGauge } from '../outbox/gauge.js';
import { Poller, type PollerParts, type Rest } from '../poller.js';
import { MESSAGE_COLUMNS } from '../stored-message.js';
import { milliseconds, PARKED, READY, timestamp } from '../tables.js';

const MOST_AT_ONCE = 1000;
/** What another instance has scheduled, and then left by dying, is at most this late. */
const LOOK_EVERY = 1000;

/** Makes due schedules, and refused messages whose wait is over, ready in the outbox. */
export class Timekeeper {
  readonly poller: Poller;

  constructor(
    private readonly database: Queryable,
    private readonly schema: string,
    private readonly parts: PollerParts,
    private readonly gauge: OutboxGauge,
    private readonly onReady: () => void,
  ) {
    this.poller = new Poller(parts, () => this.look());
  }

  private async look(): Promise<Rest> {
    const { schema, gauge } = this;
    const now = timestamp(Math.floor(this.parts.clock.now()));
    const soonest = (after: string): string => `least(
      (select min(due_at) from ${schema}.schedules where due_at > ${after}),
      (select min(waits_until) from ${schema}.outbox where waits_until > ${after} and waits_until < ${PARKED}))`;
    const { rows } = await this.database.query(
      `select coalesce(${soonest(READY)} <= $1, false) as "isDue", ${milliseconds(soonest('$1'))} as next, ${gauge.columns}`,
      [now],
    );
    const [row = {}] = rows;
    const { isDue, next } = row;
    gauge.read(row);
    if (next) this.poller.expect(Number(next));
    if (!isDue) return { most: LOOK_EVERY };
    const released = await this.release(now);
    if (released > 0) this.onReady();
    if (released >= MOST_AT_ONCE) this.poller.wake();
    return { most: LOOK_EVERY };
  }

  /** A schedule that is being cancelled or replaced is locked, and is left to the next look. */
  private async release(now: string): Promise<number> {
    const { schema } = this;
    const first = (table: string, condition: string, order: string): string =>
      `ctid = any(array(select ctid from ${schema}.${table} where ${condition} order by ${order} limit ${MOST_AT_ONCE} for update skip locked))`;
    const { rows } = await this.database.query(
      `with due as (delete from ${schema}.schedules where ${first('schedules', 'due_at <= $1', 'due_at, place')} returning *),
       moved as (
         insert into ${schema}.outbox (${MESSAGE_COLUMNS}, created_at) select ${MESSAGE_COLUMNS}, $1 from due order by due_at, place),
       waited as (
         update ${schema}.outbox set waits_until = ${READY}
         where ${first('outbox', `waits_until > ${READY} and waits_until <= $1`, 'waits_until, connection, id')} returning 1)
       select ((select count(*) from due) + (select count(*) from waited))::int as released`,
      [now],
    );
    return rows[0]?.released;
  }
}
