import type { FieldTable } from '../model/fields.js';
import type { Reader } from '../model/wire/reader.js';
import { readTable } from '../model/wire/table.js';

interface Types {
  bit: boolean;
  short: number;
  long: number;
  shortstr: string;
  longstr: Buffer;
  table: FieldTable;
}

/** A method's fields in wire order. */
export type Layout = Readonly<Record<string, keyof Types>>;
export type Fields<L extends Layout> = { readonly [Name in keyof L]: Types[L[Name]] };

/** Reads the rest of a method frame. */
export function readFields<const L extends Layout>(reader: Reader, layout: L): Fields<L> {
  const fields: Record<string, unknown> = {};
  // Bits that follow each other share a byte. No method has more than eight in a row.
  let bits: number | undefined;
  for (const name in layout) {
    const type = layout[name];
    bits = type === 'bit' ? (bits === undefined ? reader.uint8() : bits >> 1) : undefined;
    if (bits !== undefined) fields[name] = (bits & 1) === 1;
    else if (type === 'short') fields[name] = reader.uint16();
    else if (type === 'long') fields[name] = reader.uint32();
    else if (type === 'shortstr') fields[name] = reader.shortString();
    else fields[name] = type === 'table' ? readTable(reader) : reader.longBytes();
  }
  reader.expectEnd();
  return fields as Fields<L>;
}
