import { AsyncLocalStorage } from 'node:async_hooks';
import type { Publication } from '../connection/wire.js';
import type { Compression } from '../conversion/index.js';
import { AmqpError } from '../errors.js';
import type { Sender } from '../sending/sender.js';
import { Activity } from '../support/activity.js';
import type { Exchange } from '../topology/exchange.js';

/** A send that is made in the scope of a unit of work. */
export interface HeldSend {
  /** `needs` is a contract's exchange that has yet to be declared. */
  readonly publication: Publication & { readonly needs?: string | Exchange };
  /** That of the connection which it is for. */
  readonly sender: Sender;
  readonly compression?: Compression;
  /** The very object that its caller gave. */
  readonly options?: object;
}

/** Holds every send of a scope, so that all take effect or none. */
export abstract class UnitOfWork {
  /** From now on, it holds nothing more. */
  ended = false;
  /** Whether some of it may have taken effect. From then on, doing the work again could repeat that. */
  mayHaveCommitted = false;
  /** Sends that were begun in its scope, and are still with a validation, a post-processor or an interceptor. */
  readonly approaching = new Activity();
  /** How many of those have yet to reach `hold`. */
  protected expectedSends = 0;
  private conclude!: (committed: boolean) => void;
  private committed = this.nextOutcome();

  /** Resolves to whether the sends that it holds now are known to have been committed. It never rejects. */
  get outcome(): Promise<boolean> {
    return this.committed;
  }

  /** Gives the function to call when the send reaches `hold`, or never will. That may be called again. */
  expectSend(): () => void {
    let isExpected = true;
    this.expectedSends++;
    return (): void => {
      if (isExpected) this.expectedSends--;
      isExpected = false;
    };
  }

  abstract hold(send: HeldSend): Promise<void>;

  /** Runs what would be a unit of its own elsewhere. */
  async nest<T>(work: () => T | Promise<T>): Promise<T> {
    return work();
  }

  async commit(): Promise<void> {
    await this.approaching.idle();
    this.ended = true;
    await this.apply(() => this.conclude(true));
  }

  /** Undoes all that it holds. It stays open for more. */
  async rollBack(): Promise<void> {
    await this.approaching.idle();
    this.conclude(false);
    this.committed = this.nextOutcome();
    await this.discard();
  }

  /** For a unit whose work goes on, and will not be committed. */
  abandon(): Promise<void> {
    return this.rollBack();
  }

  /** Undoes whatever was not committed. */
  async end(): Promise<void> {
    // A send that was begun in its scope would otherwise go out by itself.
    if (!this.ended && this.approaching.count > 0) await this.approaching.idle();
    this.ended = true;
    this.conclude(false);
    await this.discard();
  }

  /** Makes what it holds take effect, and calls `committed` as soon as that is certain. */
  protected abstract apply(committed: () => void): Promise<void>;

  protected abstract discard(): Promise<void>;

  private nextOutcome(): Promise<boolean> {
    return new Promise((resolve) => {
      this.conclude = resolve;
    });
  }
}

/** Takes the place of the unit of a call that has been given up, and that still runs. */
class AbandonedUnit extends UnitOfWork {
  async hold(): Promise<void> {
    throw new AmqpError(
      'HANDLER_TIMEOUT',
      'The message was not sent: its transaction ended when the handler timed out.',
    );
  }

  protected async apply(): Promise<void> {}

  protected async discard(): Promise<void> {}
}

/** Opens units of work, and finds the one that the calling code runs in. */
export class UnitsOfWork {
  /** A database's, whose units take the sends of every connection, and come first. */
  ofDatabase: UnitsOfWork | undefined;
  private readonly scope = new AsyncLocalStorage<{ unit: UnitOfWork | undefined }>();
  private open = 0;

  constructor(
    private readonly create: () => UnitOfWork,
    private readonly transacting: Activity,
    /** With `refuse`, a unit that has ended stays the current one, and so can refuse what comes too late. */
    private afterEnd: 'release' | 'refuse' = 'release',
  ) {}

  get current(): UnitOfWork | undefined {
    if (this.afterEnd === 'refuse') return this.scope.getStore()?.unit;
    const unit = this.open > 0 ? this.scope.getStore()?.unit : undefined;
    return this.ofDatabase?.current ?? (unit?.ended ? undefined : unit);
  }

  /** Runs `work` in a unit, and commits that if it succeeds. Inside another unit, `work` joins that one. */
  async run<T>(work: () => T | Promise<T>): Promise<T> {
    const { current } = this;
    if (current) return current.nest(work);
    const run = async (unit: UnitOfWork): Promise<T> => {
      const result = await this.enter(unit, work);
      await unit.commit();
      return result;
    };
    this.transacting.begin();
    try {
      return await this.lend(run);
    } finally {
      this.transacting.end();
    }
  }

  /** Gives `use` a new unit to enter and commit, and ends it afterwards. The caller keeps track of that work. */
  async lend<T>(use: (unit: UnitOfWork) => Promise<T>): Promise<T> {
    const unit = this.create();
    this.open++;
    try {
      return await use(unit);
    } finally {
      await unit.end();
      this.close();
    }
  }

  /** Gives the function that makes every later send of the calling scope fail, until its `work` has ended. */
  prepareToAbandon(): ((work: PromiseLike<unknown>) => void) | undefined {
    const scope = this.open > 0 ? this.scope.getStore() : undefined;
    if (!scope) return undefined;
    return (work: PromiseLike<unknown>): void => {
      scope.unit = new AbandonedUnit();
      this.open++;
      work.then(this.close, this.close);
    };
  }

  /** What `work` sends, in any code that it calls, goes to `unit`. */
  enter<T>(unit: UnitOfWork, work: () => T): T {
    return this.scope.run({ unit }, work);
  }

  /** Runs `work` in no unit. */
  exit<T>(work: () => T): T {
    return this.scope.run({ unit: undefined }, work);
  }

  /** For the end of the application. Work that is still in a unit stays in it. */
  dispose(): void {
    this.afterEnd = 'release';
    if (this.open === 0) this.scope.disable();
  }

  private readonly close = (): void => {
    // While it is enabled, it slows every promise in the process.
    if (--this.open === 0 && this.afterEnd === 'release') this.scope.disable();
  };
}
