import type { open as openLmdb, RootDatabase } from 'lmdb';
import { idOf, type KeyKind, keyOf, type Write } from './record.js';

const HIGHEST_ID = 2 ** 48 - 1;

function missing(kind: KeyKind, id: number): never {
  throw new Error(`the ${kind} record ${id} is missing`);
}

/** The LMDB environment. A commit that has succeeded is flushed. */
export class Database {
  private readonly lmdb: RootDatabase<Buffer, Buffer>;

  constructor(directory: string, open: typeof openLmdb) {
    // Not among lmdb's declared options. The file holds messages and password hashes.
    const ownerOnly = { permissionsMode: 0o600 };
    this.lmdb = open({
      ...ownerOnly,
      path: directory,
      noSubdir: false,
      encoding: 'binary',
      keyEncoding: 'binary',
      // With overlapping, a commit is visible before it is flushed, and a failed flush is not reported.
      overlappingSync: false,
      eventTurnBatching: false,
    });
  }

  /**
   * Takes the environment, unless somebody else has it open. Each has a slot in LMDB's table of readers from its first
   * read, and opening clears the slots of processes whose file lock the system has released.
   */
  claim(): boolean {
    // The table is looked at first, since a slot needs a lock on the process id, and two containers can have the same.
    // The writer's lock keeps two that start together from both finding it empty.
    return this.lmdb.transactionSync(() => {
      if (/^\s*\d+ /m.test(this.lmdb.readerList())) return false;
      this.lmdb.useReadTransaction().done();
      return true;
    });
  }

  get(kind: KeyKind, id: number): Buffer {
    return this.lmdb.getBinary(keyOf(kind, id)) ?? missing(kind, id);
  }

  /** As `get`, in a buffer that the next read overwrites. */
  getUncopied(kind: KeyKind, id: number): Buffer {
    return this.lmdb.getBinaryFast(keyOf(kind, id)) ?? missing(kind, id);
  }

  *all(kind: KeyKind): Iterable<[id: number, value: Buffer]> {
    for (const key of this.lmdb.getKeys({ start: keyOf(kind, 0), end: keyOf(kind, HIGHEST_ID) })) {
      const id = idOf(key);
      yield [id, this.get(kind, id)];
    }
  }

  /** Writes and flushes on another thread. Resolves to the error, if there was one. */
  async commit(writes: readonly Write[]): Promise<Error | undefined> {
    try {
      if (writes.length > 0) await this.lmdb.batch(() => this.apply(writes));
      return undefined;
    } catch (error) {
      const { commitError } = error as { commitError?: Promise<never> };
      return commitError ? commitError.catch((cause: Error) => cause) : (error as Error);
    }
  }

  commitNow(writes: readonly Write[]): Error | undefined {
    try {
      this.lmdb.transactionSync(() => this.apply(writes));
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }

  close(): Promise<void> {
    return this.lmdb.close();
  }

  private apply(writes: readonly Write[]): void {
    for (const { key, value } of writes) {
      if (value === undefined) this.lmdb.remove(key);
      else this.lmdb.put(key, value);
    }
  }
}
