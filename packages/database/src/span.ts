import { Activity, AmqpError, type Eventually, ignore } from '#client';
import type { Begun } from './begin.js';

export function endedError(): AmqpError {
  return new AmqpError(
    'TRANSACTION_ENDED',
    'This send or query was made after its transaction had ended, and has no effect. Is an await missing? ' +
      'For work that should outlast the transaction, use db.outside.',
  );
}

/** A statement's place in the line. */
interface Place {
  callNext(): void;
}

/** From a `begin` to its end. It runs one statement at a time, as a connection does. */
export class Span {
  /** Those that have not ended. */
  readonly statements = new Activity();
  /** Whether the user has its client, on which a cursor or a statement with a callback may be running unseen. */
  isLent = false;
  isOver = false;
  private isRunning = false;
  private ready: Begun | undefined;
  private last: Place | undefined;

  constructor(readonly begun: Promise<Begun>) {}

  /** The transaction, if it has its connection and no statement waits for that. */
  get free(): Begun | undefined {
    return this.last ? undefined : this.ready;
  }

  /** `work` never starts before this has returned. */
  async inTurn<T>(work: (begun: Begun) => Eventually<T>): Promise<T> {
    const { last } = this;
    const place: Place = { callNext: ignore };
    this.last = place;
    this.statements.begin();
    try {
      if (last) await new Promise<void>((resolve) => Object.assign(last, { callNext: resolve }));
      this.ready = await this.begun;
      if (this.isOver) throw endedError();
      this.isRunning = true;
      return await work(this.ready);
    } finally {
      this.isRunning = false;
      if (this.last === place) this.last = undefined;
      this.statements.end();
      place.callNext();
    }
  }

  async rollBack(): Promise<void> {
    this.isOver = true;
    const begun = await this.begun.catch(ignore);
    await begun?.rollBack(this.isRunning || this.isLent);
  }
}
