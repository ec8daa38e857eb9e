import type { Isolation } from '../options/types.js';
import type { UnitOfWork, UnitsOfWork } from './unit-of-work.js';

/** What listeners need of the application's database. */
export interface ListenerDatabase {
  readonly units: UnitsOfWork;
  /** Call this before anything else is done in `unit`. */
  isolate(unit: UnitOfWork, isolation: Isolation): Promise<void>;
  /**
   * Records in `unit` that these messages of the queue are handled. Resolves to the keys that were not known yet.
   * `timeout` is the listener's, and so tells how long a duplicate may hold the record. 0 is none.
   */
  record(unit: UnitOfWork, queue: string, keys: readonly string[], timeout: number): Promise<Set<string>>;
  /** Whether `error` came from the database's being away, and it still is. */
  isOutage(error: unknown): boolean | Promise<boolean>;
  /** Resolves when it answers again. */
  whenBack(): Promise<void>;
}
