import { ReplyError } from '../errors.js';
import { EMPTY_TABLE, type Field, type FieldTable, MAX_TABLE_DEPTH, nestedTooDeep } from '../fields.js';
import { Reader, uint32At } from './reader.js';
import { Writer } from './writer.js';

const SIZED = -1;

/** Each type's tag and the bytes that follow it, as RabbitMQ has them: its tags differ from the specification's. */
const LAYOUTS: Record<Field['type'], readonly [tag: string, size: number]> = {
  bool: ['t', 1],
  byte: ['b', 1],
  unsignedbyte: ['B', 1],
  short: ['s', 2],
  unsignedshort: ['u', 2],
  signedint: ['I', 4],
  unsignedint: ['i', 4],
  long: ['l', 8],
  float: ['f', 4],
  double: ['d', 8],
  decimal: ['D', 5],
  timestamp: ['T', 8],
  void: ['V', 0],
  longstr: ['S', SIZED],
  binary: ['x', SIZED],
  array: ['A', SIZED],
  table: ['F', SIZED],
};

const tagOf = (type: Field['type']): number => LAYOUTS[type][0].charCodeAt(0);
const [TEXT_TAG, ARRAY_TAG, TABLE_TAG] = [tagOf('longstr'), tagOf('array'), tagOf('table')];

interface Layout {
  readonly type: Field['type'];
  readonly size: number;
}

const BY_TAG: (Layout | undefined)[] = new Array(256).fill(undefined);
for (const [type, [tag, size]] of Object.entries(LAYOUTS)) BY_TAG[tag.charCodeAt(0)] = { type, size } as Layout;
// The specification's tag for a signed 64-bit integer, which some clients send.
BY_TAG['L'.charCodeAt(0)] = { type: 'long', size: 8 };

function readLayout(reader: Reader): Layout {
  const tag = reader.uint8();
  const layout = BY_TAG[tag];
  if (!layout) throw new ReplyError('FRAME_ERROR', `unknown field type ${tag} in a field table`);
  return layout;
}

/** Where the field whose tag is at `at` ends, in a table that has been checked. */
export function fieldEnd(buffer: Buffer, at: number): number {
  const { size } = BY_TAG[buffer[at] as number] as Layout;
  return at + 1 + (size === SIZED ? 4 + uint32At(buffer, at + 1) : size);
}

/** Narrows the reader to the table or array that starts here, and returns the end to restore afterwards. */
function enter(reader: Reader, depth: number): number {
  if (depth > MAX_TABLE_DEPTH) throw nestedTooDeep();
  const outerEnd = reader.end;
  const start = reader.skip(reader.uint32());
  reader.end = reader.offset;
  reader.offset = start;
  return outerEnd;
}

export function readTable(reader: Reader, depth = 1): FieldTable {
  const outerEnd = enter(reader, depth);
  let table: Map<string, Field> | undefined;
  while (reader.offset < reader.end) {
    const key = reader.name();
    const field = readField(reader, depth);
    table ??= new Map();
    if (!table.has(key)) table.set(key, field);
  }
  reader.end = outerEnd;
  return table ?? EMPTY_TABLE;
}

function readArray(reader: Reader, depth: number): Field[] {
  const outerEnd = enter(reader, depth);
  const items: Field[] = [];
  while (reader.offset < reader.end) items.push(readField(reader, depth));
  reader.end = outerEnd;
  return items;
}

export function readField(reader: Reader, depth: number): Field {
  const { type, size } = readLayout(reader);
  const buffer = reader.buffer;
  const at = size === SIZED ? 0 : reader.skip(size);
  switch (type) {
    case 'bool':
      return { type, value: buffer[at] !== 0 };
    case 'byte':
    case 'short':
    case 'signedint':
      return { type, value: buffer.readIntBE(at, size) };
    case 'unsignedbyte':
    case 'unsignedshort':
    case 'unsignedint':
      return { type, value: buffer.readUIntBE(at, size) };
    case 'long':
      return { type, value: buffer.readBigInt64BE(at) };
    case 'timestamp':
      return { type, value: buffer.readBigUInt64BE(at) };
    case 'float':
      return { type, value: buffer.readFloatBE(at) };
    case 'double':
      return { type, value: buffer.readDoubleBE(at) };
    case 'decimal':
      return { type, value: { scale: buffer.readUInt8(at), digits: buffer.readUInt32BE(at + 1) } };
    case 'void':
      return { type, value: null };
    case 'longstr':
      return { type, value: reader.longString() };
    case 'binary':
      return { type, value: reader.longBytes() };
    case 'array':
      return { type, value: readArray(reader, depth + 1) };
    case 'table':
      return { type, value: readTable(reader, depth + 1) };
  }
}

/**
 * Moves past a table, checking it as `readTable` would but building nothing.
 * Returns whether one of its own keys ends in `CC`, and so may be the `CC` or `BCC` header.
 */
export function skipTable(reader: Reader, depth = 1, keyed = true): boolean {
  const outerEnd = enter(reader, depth);
  const buffer = reader.buffer;
  let copies = false;
  while (reader.offset < reader.end) {
    if (keyed) {
      const length = reader.uint8();
      const last = reader.skip(length) + length - 1;
      if (length <= 3 && buffer[last] === 0x43 && buffer[last - 1] === 0x43) copies = true;
    }
    const { type, size } = readLayout(reader);
    if (size !== SIZED) reader.skip(size);
    else if (type === 'table' || type === 'array') skipTable(reader, depth + 1, type === 'table');
    else reader.skip(reader.uint32());
  }
  reader.end = outerEnd;
  return copies;
}

export function writeTable(writer: Writer, table: FieldTable): Writer {
  const at = writer.advance(4);
  for (const [key, field] of table) writeField(writer.shortString(key), field);
  return writer.endSized(at);
}

/** Starts a field whose content the caller writes. Returns what `Writer.endSized` must then be given. */
export function beginSized(writer: Writer, type: 'array' | 'table'): number {
  return writer.uint8(type === 'array' ? ARRAY_TAG : TABLE_TAG).advance(4);
}

export function writeText(writer: Writer, text: string): Writer {
  return writer.uint8(TEXT_TAG).longString(text);
}

export function writeField(writer: Writer, field: Field): unknown {
  const [tag, size] = LAYOUTS[field.type];
  writer.uint8(tag.charCodeAt(0));
  const at = size === SIZED ? 0 : writer.advance(size);
  const buffer = writer.buffer;
  switch (field.type) {
    case 'bool':
      return buffer.writeUInt8(Number(field.value), at);
    case 'byte':
    case 'short':
    case 'signedint':
      return buffer.writeIntBE(field.value, at, size);
    case 'unsignedbyte':
    case 'unsignedshort':
    case 'unsignedint':
      return buffer.writeUIntBE(field.value, at, size);
    case 'long':
    case 'timestamp':
      return buffer.writeBigUInt64BE(BigInt.asUintN(64, field.value), at);
    case 'float':
      return buffer.writeFloatBE(field.value, at);
    case 'double':
      return buffer.writeDoubleBE(field.value, at);
    case 'decimal':
      return buffer.writeUInt32BE(field.value.digits, buffer.writeUInt8(field.value.scale, at));
    case 'void':
      return undefined;
    case 'longstr':
      return writer.longString(field.value);
    case 'binary':
      return writer.uint32(field.value.length).bytes(field.value);
    case 'array': {
      const start = writer.advance(4);
      for (const item of field.value) writeField(writer, item);
      return writer.endSized(start);
    }
    case 'table':
      return writeTable(writer, field.value);
  }
}

/** A table in AMQP's encoding, with its four-byte length. Every type and byte survives the round trip. */
export function encodeTable(table: FieldTable): Buffer {
  return writeTable(new Writer(), table).finish();
}

export function decodeTable(bytes: Buffer): FieldTable {
  return readTable(new Reader(bytes));
}
