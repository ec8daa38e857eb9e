import { hasCode, type Logger, messageOf } from '#client';
import { type Driver, UNAVAILABLE } from './drivers/driver.js';

const MOST_CAUSES = 8;
const WARN_EVERY = 60_000;

function isForWantOfDatabase(error: unknown): boolean {
  let cause = error;
  for (let depth = 0; depth < MOST_CAUSES && cause instanceof Error; depth++, cause = cause.cause) {
    if (hasCode(cause, UNAVAILABLE)) return true;
  }
  return false;
}

/** Whether the database answers. Background work tells it, and goes on trying while it does not. */
export class Availability {
  /** Why it is down. */
  reason: string | undefined;
  private waiters: (() => void)[] = [];
  private probe: Promise<boolean> | undefined;
  private lastWarning = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly driver: Driver,
    private readonly logger: Logger,
  ) {}

  readonly onAnswer = (): void => {
    if (this.reason === undefined) return;
    this.reason = undefined;
    this.logger.info({}, 'The database is back');
    for (const wake of this.waiters.splice(0)) wake();
  };

  readonly onFailure = (err: unknown): void => {
    if (hasCode(err, UNAVAILABLE)) {
      if (this.reason === undefined) this.logger.warn({ err }, messageOf(err));
      this.reason = messageOf(err);
    } else if (performance.now() - this.lastWarning >= WARN_EVERY) {
      this.lastWarning = performance.now();
      this.logger.error({ err }, `Springhare's work on its tables failed, and is tried again: ${messageOf(err)}`);
    }
  };

  /** A handler that ends its own connection each time has failed, and must not be called for ever. */
  isOutage(error: unknown): boolean | Promise<boolean> {
    if (!isForWantOfDatabase(error)) return false;
    this.probe ??= this.driver
      .query('select')
      .then(this.onAnswer, this.onFailure)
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
