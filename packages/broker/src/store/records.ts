import type { RecordStore } from '../access/saved-map.js';
import type { Changes, Committer, Settle } from './committer.js';
import type { Database } from './database.js';
import { erase, putJson, readJson, type Write } from './record.js';

interface StoredRecord {
  readonly kind: string;
  readonly value: unknown;
}

/** The definitions: vhosts, exchanges, queues, bindings, users, permissions and policies, numbered as they came. */
export class Records implements RecordStore, Changes {
  readonly isNew: boolean;
  private readonly unclaimed = new Map<number, StoredRecord>();
  private readonly ids = new Map<string, number>();
  private dirty = new Map<number, Write>();
  private lastId = 0;

  constructor(
    database: Database,
    private readonly committer: Committer,
  ) {
    for (const [id, bytes] of database.all('definition')) {
      this.unclaimed.set(id, readJson(bytes) as StoredRecord);
      this.lastId = id;
    }
    this.isNew = this.unclaimed.size === 0;
  }

  recovered<Value>(kind: string, identify: (value: Value) => readonly string[]): Value[] {
    const values: Value[] = [];
    for (const [id, record] of this.unclaimed) {
      if (record.kind !== kind) continue;
      const value = record.value as Value;
      values.push(value);
      this.ids.set(nameOf(kind, identify(value)), id);
      this.unclaimed.delete(id);
    }
    return values;
  }

  /** The number that a record has, or will have once it is put. */
  idOf(kind: string, identity: readonly string[]): number {
    const name = nameOf(kind, identity);
    const id = this.ids.get(name) ?? ++this.lastId;
    this.ids.set(name, id);
    return id;
  }

  put(kind: string, identity: readonly string[], value: object): void {
    const id = this.idOf(kind, identity);
    this.dirty.set(id, putJson('definition', id, { kind, value }));
    this.committer.changed();
  }

  delete(kind: string, identity: readonly string[]): void {
    const id = this.idOf(kind, identity);
    this.ids.delete(nameOf(kind, identity));
    this.dirty.set(id, erase('definition', id));
    this.committer.changed();
  }

  /** Passes a record's number to another identity, whose `put` then overwrites it. */
  rename(kind: string, from: readonly string[], to: readonly string[]): void {
    this.ids.set(nameOf(kind, to), this.idOf(kind, from));
    this.ids.delete(nameOf(kind, from));
  }

  collect(writes: Write[]): Settle {
    const batch = this.dirty;
    this.dirty = new Map();
    for (const write of batch.values()) writes.push(write);
    return (committed) => {
      if (!committed) this.dirty = new Map([...batch, ...this.dirty]);
    };
  }
}

function nameOf(kind: string, identity: readonly string[]): string {
  return JSON.stringify([kind, ...identity]);
}
