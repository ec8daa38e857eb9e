import { isDate } from '#conventions';
import { FieldError } from '../field-path.js';
import { toDate } from './dates.js';
import { losesDigits, MAX_DIGITS } from './digits.js';
import { mismatch } from './mismatch.js';

export type Convert = (value: unknown) => unknown;

const INTEGER = new RegExp(`^-?\\d{1,${MAX_DIGITS}}$`);

export class LostDigitsError extends FieldError {}

/** What the parser has kept as a bigint or as text must not be rounded after all. */
export function refuseRounding(value: unknown): void {
  if ((typeof value === 'bigint' || typeof value === 'string') && losesDigits(String(value).trim())) {
    throw new LostDigitsError('cannot be read as a number without losing digits. Declare it as a string or a bigint');
  }
}

export function toNumber(value: unknown): number {
  if (typeof value === 'number') return value;
  // `Number` takes blank text for 0.
  const isBlank = typeof value === 'string' && value.trim() === '';
  const number = typeof value === 'object' || isBlank ? Number.NaN : Number(value);
  if (Number.isNaN(number) && value !== 'NaN') throw mismatch(value, 'a number');
  refuseRounding(value);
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
  if (isDate(value) || value instanceof URL) return value.toJSON();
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
