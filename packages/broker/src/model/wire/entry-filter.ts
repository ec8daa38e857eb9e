import type { TableCursor } from './table-cursor.js';
import type { Writer } from './writer.js';

/** Copies the entries of a table as they are encoded, all but those of a few ASCII names. */
export class EntryFilter {
  /** Most entries are let through for the length of their name alone. */
  private readonly byLength: (readonly Buffer[] | undefined)[];

  constructor(dropped: readonly string[]) {
    this.byLength = Array.from({ length: 256 }, (_, length) => {
      const names = dropped.filter((name) => name.length === length).map((name) => Buffer.from(name));
      return names.length > 0 ? names : undefined;
    });
  }

  /** `entries` has just been opened. */
  copy(entries: TableCursor, writer: Writer): void {
    let from = entries.end;
    while (entries.next()) {
      if (!this.drops(entries)) continue;
      if (entries.start > from) writer.bytes(entries.buffer, from, entries.start);
      from = entries.end;
    }
    if (entries.limit > from) writer.bytes(entries.buffer, from, entries.limit);
  }

  private drops(entry: TableCursor): boolean {
    const names = this.byLength[entry.nameLength];
    if (names) for (const name of names) if (entry.isNamed(name)) return true;
    return false;
  }
}
