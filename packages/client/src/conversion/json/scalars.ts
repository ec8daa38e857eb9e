import { FieldError } from '../field-path.js';

export type Convert = (value: unknown) => unknown;

/** Parsing a bigint takes more than linear time. Jackson has the same limit. */
export const MAX_DIGITS = 1000;

const INTEGER = new RegExp(`^-?\\d{1,${MAX_DIGITS}}$`);

function kindOf(value: unknown): string {
  if (value === null) return 'null';
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (Array.isArray(value)) return 'a list';
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  return tag === 'Object' ? 'an object' : `a ${tag}`;
}

/** Names the kind of value and never the value, which may be a secret. */
export function mismatch(value: unknown, wanted: string, advice: string = ''): FieldError {
  return new FieldError(`is ${kindOf(value)} that cannot be read as ${wanted}${advice && `. ${advice}`}`);
}

export function toDate(value: unknown): Date {
  // A fraction is how Jackson writes an Instant, in seconds; as milliseconds it would land in January 1970.
  const readable = typeof value === 'string' || Number.isInteger(value);
  const date = readable ? new Date(value as string | number) : value;
  if (date instanceof Date && !Number.isNaN(date.getTime())) return date;
  throw mismatch(value, 'a valid Date', 'Dates travel as ISO 8601 text or as whole milliseconds');
}

export function toNumber(value: unknown): number {
  if (typeof value === 'number') return value;
  const number = typeof value === 'object' ? Number.NaN : Number(value);
  if (typeof value === 'bigint' && String(number) !== String(value)) {
    throw mismatch(value, 'a number without losing digits', 'Declare it as a bigint or a string');
  }
  if (Number.isNaN(number) && value !== 'NaN') throw mismatch(value, 'a number');
  return number;
}

export function toBigInt(value: unknown): bigint {
  if (typeof value === 'bigint') return value;
  if (Number.isSafeInteger(value) || (typeof value === 'string' && INTEGER.test(value))) return BigInt(value as string);
  throw mismatch(value, 'a bigint');
}

/** Base64 is Jackson's form of `byte[]`. The other is what JSON.stringify makes of a Buffer. */
export function toBuffer(value: unknown): Buffer {
  if (typeof value === 'string' && !/[^\w+/=\r\n-]/.test(value)) return Buffer.from(value, 'base64');
  if (value instanceof Uint8Array) return Buffer.from(value);
  const { type, data } = value as { type?: unknown; data?: unknown };
  if (type === 'Buffer' && Array.isArray(data)) return Buffer.from(data);
  throw mismatch(value, 'bytes', 'Bytes travel as base64');
}

function toText(value: unknown): string {
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (typeof value === 'object') throw mismatch(value, 'a string');
  return String(value);
}

const BOOLEANS = new Map<unknown, boolean>([
  [true, true],
  ['true', true],
  [1, true],
  [false, false],
  ['false', false],
  [0, false],
]);

function toBoolean(value: unknown): boolean {
  const boolean = BOOLEANS.get(value);
  if (boolean === undefined) throw mismatch(value, 'a boolean');
  return boolean;
}

/** How a value, never null, becomes each type that is not built field by field. */
export const SCALARS: ReadonlyMap<unknown, Convert> = new Map<unknown, Convert>([
  [Date, toDate],
  [Number, toNumber],
  [String, toText],
  [Boolean, toBoolean],
  [BigInt, toBigInt],
  [Buffer, toBuffer],
  [Uint8Array, (value: unknown): Uint8Array => new Uint8Array(toBuffer(value))],
  [URL, (value: unknown): URL => new URL(String(value))],
]);

/** Whether a value is a plain object, of this realm or another. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return value.constructor === Object || Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}
