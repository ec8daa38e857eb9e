// amqplib encodes only on a channel, and a commit needs no broker. So its limits are worked out here, and a test compares the two.
import { AmqpError, messageOf } from '#client';

const LARGEST_TABLE = 2 ** 16;
const LONGEST_NAME = 255;
const LENGTH_BYTES = 4;

type Table = Record<string, unknown>;
/** Writes a value as amqplib would, and so throws for one that is out of range. Gives its size. */
type Write = (value: never) => number;

const scratch = Buffer.alloc(8);
const int8: Write = (value: number): number => scratch.writeInt8(value);
const uint8: Write = (value: number): number => scratch.writeUInt8(value);
const int16: Write = (value: number): number => scratch.writeInt16BE(value);
const uint16: Write = (value: number): number => scratch.writeUInt16BE(value);
const int32: Write = (value: number): number => scratch.writeInt32BE(value);
const uint32: Write = (value: number): number => scratch.writeUInt32BE(value);
/** amqplib takes the number that the largest long rounds to for that long. */
const int64: Write = (value: number): number => (value === 2 ** 63 ? 8 : scratch.writeBigInt64BE(BigInt(value)));
const timestamp: Write = (value: number): number => (value === 2 ** 64 ? 8 : scratch.writeBigUInt64BE(BigInt(value)));

/** By the type that a value has, or names under `!`. `toFields` has named it for every number that takes under 8 bytes. */
const WRITES: ReadonlyMap<unknown, Write> = new Map(
  Object.entries({
    ...{ int8, byte: int8, uint8, unsignedbyte: uint8, int16, short: int16, uint16, unsignedshort: uint16 },
    ...{ int32, int: int32, uint32, unsignedint: uint32, int64, long: int64, timestamp },
    ...{ boolean: (): number => 1, float: (): number => 4, double: (): number => 8, float64: (): number => 8 },
    number: (value: number): number => ((value | 0) === value ? 1 : 8),
    decimal: ({ places, digits }: { places: never; digits: never }): number =>
      places === undefined || digits === undefined ? Number.NaN : uint8(places) + uint32(digits),
    string: (text: string): number => LENGTH_BYTES + Buffer.byteLength(text),
    table: sizeOfTable,
    object: (value: Table | null): number => {
      if (value === null) return 0;
      if (Buffer.isBuffer(value)) return LENGTH_BYTES + value.length;
      if (!Array.isArray(value)) return sizeOfTable(value);
      return value.reduce((sum: number, item) => sum + sizeOfField(item), LENGTH_BYTES);
    },
  }),
);

function sizeOfField(field: unknown): number {
  const isTagged = typeof field === 'object' && field !== null && Object.hasOwn(field, '!');
  const [type, value] = isTagged ? [(field as Table)['!'], (field as Table).value] : [typeof field, field];
  const size = WRITES.get(type)?.(value as never);
  if (size === undefined || Number.isNaN(size)) throw new Error(`AMQP has no such ${String(type)}`);
  return 1 + size;
}

function sizeOfTable(table: Table): number {
  let size = LENGTH_BYTES;
  for (const name in table) {
    if (table[name] === undefined) continue;
    const length = Buffer.byteLength(name);
    if (length > LONGEST_NAME) throw new Error(`the name ${name.slice(0, 40)}… is over ${LONGEST_NAME} bytes`);
    size += 1 + length + sizeOfField(table[name]);
  }
  return size;
}

/** Refuses headers, as `toFields` gives them, that no channel would take. */
export function checkHeaders(headers: Table): void {
  try {
    const size = sizeOfTable(headers);
    if (size > LARGEST_TABLE) throw new Error(`they take ${size} bytes, and the limit is ${LARGEST_TABLE}`);
  } catch (cause) {
    throw new AmqpError('INVALID_MESSAGE', `The message's headers cannot be sent: ${messageOf(cause)}.`, { cause });
  }
}
