import type { Field } from '../fields.js';
import { Reader, uint32At } from './reader.js';
import { fieldEnd, readField } from './table.js';
import { decodeName, decodeText, spells } from './text.js';

/** The tag and the length that come before the content of a string, an array or a table. */
export const SIZED_PREFIX = 5;

const NOTHING = Buffer.alloc(0);
const reader = new Reader(NOTHING);

/** Walks the entries of a table that has been checked, and decodes only what it is asked for. */
export class TableCursor {
  buffer: Buffer = NOTHING;
  /** Where the present entry starts, where its value's tag is, and where it ends. */
  start = 0;
  valueAt = 0;
  end = 0;
  /** Where the last entry ends. */
  limit = 0;

  /** `at` is where the table's length is. */
  open(buffer: Buffer, at: number): this {
    this.buffer = buffer;
    this.end = at + 4;
    this.limit = this.end + uint32At(buffer, at);
    return this;
  }

  openEmpty(): this {
    this.end = this.limit = 0;
    return this;
  }

  next(): boolean {
    if (this.end >= this.limit) return false;
    this.start = this.end;
    this.valueAt = this.start + 1 + (this.buffer[this.start] as number);
    this.end = fieldEnd(this.buffer, this.valueAt);
    return true;
  }

  /** Moves on to the entry of that name, and returns whether there is one. */
  find(name: string): boolean {
    const ascii = isAscii(name);
    while (this.next()) {
      if (ascii ? this.is(name) : decodeText(this.buffer, this.start + 1, this.valueAt) === name) return true;
    }
    return false;
  }

  get nameLength(): number {
    return this.valueAt - this.start - 1;
  }

  is(asciiName: string): boolean {
    return spells(this.buffer, this.start + 1, this.nameLength, asciiName);
  }

  /** As `is`, and faster for a long name. */
  isNamed(name: Buffer): boolean {
    const { buffer, start } = this;
    let left = name.length;
    if (left !== this.nameLength) return false;
    while (left > 0 && buffer[start + left] === name[left - 1]) left--;
    return left === 0;
  }

  field(): Field {
    return readField(reader.reset(this.buffer, this.valueAt, this.end), 1);
  }

  /** The value of an entry that is known to be a string, and is likely to have come before. */
  recurringText(): string {
    return decodeName(this.buffer, this.valueAt + SIZED_PREFIX, this.end);
  }
}

function isAscii(text: string): boolean {
  for (let index = 0; index < text.length; index++) if (text.charCodeAt(index) > 0x7f) return false;
  return true;
}
