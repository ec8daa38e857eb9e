import { hasCode, type Logger, messageOf } from '#client';
import { isError } from '#conventions';
import { type AnyRow, type Driver, type Queryable, type QueryResult, UNAVAILABLE } from './drivers/driver.js';

import { ANSWER_WITHIN, answerWithin } from './drivers/silence.js';

const MOST_CAUSES = 8;
const WARN_EVERY = 60_000;

function isForWantOfDatabase(error: unknown): boolean {
  let cause = error;
  for (let depth = 0; depth < MOST_CAUSES && isError(cause); depth++, cause = cause.cause) {
    if (hasCode(cause, UNAVAILABLE)) return true;
  }
  return false;
}

/** Runs the statements of background work, and so knows whether the database answers. */
export class Availability implements Queryable {
  /** Why it is down. */
  reason: string | undefined;
  private waiters: (() => void)[] = [];
  private probe: Promise<boolean> | undefined;
  /** By statement, where it is more than the usual. One that is only slow gets twice as long the next time. */
  private readonly limits = new Map<string, number>();
  private lastWarning = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly driver: Driver,
    private readonly schema: string,
    private readonly logger: Logger,
  ) {}

  async query<Row = AnyRow>(sql: string, values?: readonly unknown[]): Promise<QueryResult<Row>> {
    const session = await this.driver.connect();
    const limit = this.limits.get(sql) ?? ANSWER_WITHIN;
    const lengthen = (): void => void this.limits.set(sql, Math.min(2 * limit, 8 * ANSWER_WITHIN));
    const result = await answerWithin(limit, session, () => session.query<Row>(sql, values), lengthen).finally(() =>
      session.release(),
    );
    this.limits.delete(sql);
    this.noteAnswer();
    return result;
  }

  private noteAnswer(): void {
    if (this.reason === undefined) return;
    this.reason = undefined;
    this.logger.info({}, 'The database is back');
    for (const wake of this.waiters.splice(0)) wake();
  }

  readonly onFailure = (err: unknown): void => {
    if (hasCode(err, UNAVAILABLE)) {
      if (this.reason === undefined) this.logger.warn({ err }, messageOf(err));
      this.reason = messageOf(err);
    } else if (performance.now() - this.lastWarning >= WARN_EVERY) {
      this.lastWarning = performance.now();
      this.logger.error({ err }, `Springhare's work on its tables failed, and is tried again: ${messageOf(err)}`);
    }
  };

  /** A handler that ends its own connection each time has failed, and must not be called for ever. A replica fails this probe. */
  isOutage(error: unknown): boolean | Promise<boolean> {
    if (!isForWantOfDatabase(error)) return false;
    this.probe ??= this.query(`delete from ${this.schema}.leases where false`)
      .catch(this.onFailure)
      .then(() => {
        this.probe = undefined;
        return this.reason !== undefined;
      });
    return this.probe;
  }

  async whenBack(): Promise<void> {
    if (this.reason !== undefined) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }
}
