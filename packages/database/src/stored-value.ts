// JSON that keeps the kinds of value that JSON lacks. A stored format: see docs/internals/database.md.

import { ConversionError } from '#client';
import { isDate } from '#conventions';

const MOST_DEPTH = 200;

type Entry = [string, unknown];

const isSpecial = (key: string): boolean => key.startsWith('$') || key === '__proto__';

function encode(value: unknown, path: string, depth: number): unknown {
  if (value === undefined) return { $undefined: null };
  if (value instanceof Promise) throw new ConversionError(`${path} holds a Promise: await it first.`);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return { $number: '-0' };
    return Number.isFinite(value) ? value : { $number: String(value) };
  }
  if (typeof value === 'bigint') return { $bigint: String(value) };
  if (isDate(value)) return { $date: value.toJSON() };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString('base64') };
  if (depth >= MOST_DEPTH)
    throw new ConversionError(`${path.slice(0, 80)}… is nested over ${MOST_DEPTH} deep, or holds itself.`);
  const items = (all: Iterable<unknown>): unknown[] =>
    Array.from(all, (item, index) => encode(item, `${path}[${index}]`, depth + 1));
  if (Array.isArray(value)) return items(value);
  if (value instanceof Set) return { $set: items(value) };
  if (value instanceof Map) return { $map: items(value) };
  // A class that writes its own JSON, such as a decimal, would come back as fields without their meaning.
  if (Object.prototype.toString.call(value) !== '[object Object]' || typeof Object(value).toJSON === 'function')
    throw new ConversionError(
      `${path} holds a ${Object(value).constructor?.name}, which cannot be stored. Keep it as text.`,
    );
  const keys = Object.keys(value);
  const field = (key: string): unknown => encode(Object(value)[key], `${path}.${key}`, depth + 1);
  if (keys.some(isSpecial)) return { $entries: keys.map((key): Entry => [key, field(key)]) };
  const record: Record<string, unknown> = {};
  for (const key of keys) record[key] = field(key);
  return record;
}

/** Each is given what its tag holds, decoded. */
const REVIVERS: Readonly<Record<string, (content: never) => unknown>> = {
  $undefined: (): undefined => undefined,
  $number: Number,
  $bigint: BigInt,
  $date: (text: string | null): Date => new Date(text ?? Number.NaN),
  $bytes: (text: string): Buffer => Buffer.from(text, 'base64'),
  $set: (items: unknown[]): Set<unknown> => new Set(items),
  $map: (entries: Entry[]): Map<unknown, unknown> => new Map(entries),
  $entries: Object.fromEntries,
};

function decode(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(decode);
  const record = value as Record<string, unknown>;
  for (const key in record) {
    const content = decode(record[key]);
    if (key.startsWith('$')) return REVIVERS[key]?.(content as never);
    record[key] = content;
  }
  return record;
}

/** `name` is how an error speaks of the value. */
export function toStored(value: unknown, name: string): string {
  return JSON.stringify(encode(value, name, 0));
}

export function fromStored(text: string): unknown {
  return decode(JSON.parse(text));
}
