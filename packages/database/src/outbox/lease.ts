import { randomUUID } from 'node:crypto';
import type { Queryable } from '../drivers/driver.js';
import { READY } from '../tables.js';

/** For this long after an instance has died, no other relays. */
const LASTS = "interval '3 seconds'";
export const RENEW_EVERY = 1000;

/** A condition that holds, and spares the statement its wait for the disk. Its loss in a crash only repeats messages. */
export const WITHOUT_SYNC = "(select set_config('synchronous_commit', 'off', true)) is not null";

/**
 * The right to relay one connection's messages, which keeps instances from repeating each other's work. It is a row,
 * since a lock would keep a connection from the pool while the broker is slow.
 */
export class Lease {
  readonly holder: string = randomUUID();
  private renewedAt: number | undefined;

  constructor(
    private readonly database: Queryable,
    private readonly schema: string,
    private readonly name: string,
  ) {}

  get isHeld(): boolean {
    return this.renewedAt !== undefined;
  }

  /** Takes it if there is work, or renews it. `idle`: there is no work. `taken`: another instance has it. */
  async obtain(): Promise<'held' | 'idle' | 'taken'> {
    const { schema, renewedAt } = this;
    const now = performance.now();
    if (renewedAt !== undefined && now - renewedAt < RENEW_EVERY) return 'held';
    const { rows } = await this.database.query(
      `with work as (select id from ${schema}.outbox where waits_until = ${READY} and connection = $1 order by id limit 1),
       won as (
         insert into ${schema}.leases as lease select $1, $2, now() + ${LASTS} from work where ${WITHOUT_SYNC}
         on conflict (name) do update set holder = excluded.holder, held_until = excluded.held_until
         where lease.holder = excluded.holder or lease.held_until < now()
         returning 1)
       select case when exists (select from won) then 'held' when exists (select from work) then 'taken' else 'idle' end as state`,
      [this.name, this.holder],
    );
    const state = rows[0]?.state;
    this.renewedAt = state === 'held' ? now : undefined;
    return state;
  }

  /** The statement that gives it up, with the name as `$1` and the holder as `$2`. Call `forget` when it has run. */
  get releaseSql(): string {
    return `update ${this.schema}.leases set held_until = '-infinity' where ${WITHOUT_SYNC} and name = $1 and holder = $2`;
  }

  forget(): void {
    this.renewedAt = undefined;
  }
}
