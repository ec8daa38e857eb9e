import { JsonNumber } from '#conventions';
import { preconditionFailed, ReplyError } from './errors.js';
import { encodeText } from './wire/text.js';

export type IntegerType = 'byte' | 'unsignedbyte' | 'short' | 'unsignedshort' | 'signedint' | 'unsignedint';

/** A value of a header or an argument, with its type on the wire under RabbitMQ's name for that type. */
export type Field =
  | { readonly type: 'bool'; readonly value: boolean }
  | { readonly type: IntegerType | 'float' | 'double'; readonly value: number }
  | { readonly type: 'long' | 'timestamp'; readonly value: bigint }
  | { readonly type: 'decimal'; readonly value: { readonly scale: number; readonly digits: number } }
  | { readonly type: 'longstr'; readonly value: string }
  | { readonly type: 'binary'; readonly value: Buffer }
  | { readonly type: 'array'; readonly value: readonly Field[] }
  | { readonly type: 'table'; readonly value: FieldTable }
  | { readonly type: 'void'; readonly value: null };

export type FieldTable = ReadonlyMap<string, Field>;

export type PlainValue = null | boolean | number | string | PlainValue[] | PlainTable;
export type PlainTable = { [key: string]: PlainValue };

/** As `PlainValue`, where no number is rounded. */
export type JsonValue = null | boolean | number | JsonNumber | string | JsonValue[] | JsonTable;
export type JsonTable = { [key: string]: JsonValue };

export const EMPTY_TABLE: FieldTable = new Map();

/** Tables and arrays may nest this deep. */
export const MAX_TABLE_DEPTH = 100;

const INTEGER_TYPES: ReadonlySet<string> = new Set([
  'byte',
  'unsignedbyte',
  'short',
  'unsignedshort',
  'signedint',
  'unsignedint',
  'long',
]);

export function textField(value: string): Field {
  return { type: 'longstr', value };
}

export function longField(value: number): Field {
  return { type: 'long', value: BigInt(value) };
}

/** The value of an integer field of any width, or `undefined` for any other field. */
export function integerOf(field: Field | undefined): number | undefined {
  return field && INTEGER_TYPES.has(field.type) ? Number(field.value) : undefined;
}

export function textOf(field: Field | undefined): string | undefined {
  return field?.type === 'longstr' ? field.value : undefined;
}

/** Types a JSON-like value as RabbitMQ's HTTP API does: integers are longs, and other numbers doubles. */
export function toField(value: unknown, depth = 0, key = ''): Field {
  if (value === null || value === undefined) return { type: 'void', value: null };
  if (typeof value === 'boolean') return { type: 'bool', value };
  if (typeof value === 'bigint' || value instanceof JsonNumber) return exactField(key, new JsonNumber(String(value)));
  if (typeof value === 'number') return Number.isSafeInteger(value) ? longField(value) : { type: 'double', value };
  if (typeof value !== 'object') return textField(String(value));
  if (Buffer.isBuffer(value)) return { type: 'binary', value };
  if (depth >= MAX_TABLE_DEPTH) throw nestedTooDeep();
  if (Array.isArray(value)) return { type: 'array', value: value.map((item) => toField(item, depth + 1, key)) };
  return { type: 'table', value: toTable(value, depth + 1) };
}

function exactField(key: string, number: JsonNumber): Field {
  try {
    const value = number.toAmqp();
    return typeof value === 'bigint' ? { type: 'long', value } : { type: 'double', value };
  } catch (error) {
    throw preconditionFailed(`the number in '${key}' would be rounded: ${(error as Error).message}`);
  }
}

export function toTable(plain: object, depth = 1): FieldTable {
  return new Map(Object.entries(plain).map(([key, value]) => [shortString(key), toField(value, depth, key)]));
}

/** Refuses a text that AMQP could not carry as a name or a routing key. */
export function shortString(text: string): string {
  if (!isShortString(text)) throw tooLong(text);
  return text;
}

export function isShortString(text: string): boolean {
  return encodeText(text).length <= 255;
}

export function tooLong(text: string): ReplyError {
  return preconditionFailed(`'${text.slice(0, 32)}...' is longer than 255 bytes`);
}

/** A field as an ordinary value. Binary values become base64, and a long beyond 2^53 is rounded. */
export function plainValue(field: Field): PlainValue {
  switch (field.type) {
    case 'long':
    case 'timestamp':
      return Number(field.value);
    case 'decimal':
      return field.value.digits / 10 ** field.value.scale;
    case 'binary':
      return field.value.toString('base64');
    case 'array':
      return field.value.map(plainValue);
    case 'table':
      return plainTable(field.value);
    default:
      return field.value;
  }
}

export function plainTable(table: FieldTable): PlainTable {
  return Object.fromEntries(Array.from(table, ([key, field]) => [key, plainValue(field)]));
}

/** As `plainValue`, with every digit. Write it with `stringifyExactJson`. */
export function jsonValue(field: Field): JsonValue {
  switch (field.type) {
    case 'long':
    case 'timestamp':
      return JsonNumber.ofInteger(field.value);
    case 'float':
    case 'double':
      return JsonNumber.ofDouble(field.value);
    case 'decimal':
      return JsonNumber.ofDecimal(field.value.digits, field.value.scale);
    case 'array':
      return field.value.map(jsonValue);
    case 'table':
      return jsonTable(field.value);
    default:
      return plainValue(field);
  }
}

export function jsonTable(table: FieldTable): JsonTable {
  return Object.fromEntries(Array.from(table, ([key, field]) => [key, jsonValue(field)]));
}

/** A text that two fields share exactly when their values are equal, whatever the width of their numbers. */
export function fieldKey(field: Field): string {
  switch (field.type) {
    case 'longstr':
      return `s${field.value.length}:${field.value}`;
    case 'binary':
      return fieldKey(textField(field.value.toString()));
    case 'decimal':
      return `d${field.value.scale}:${field.value.digits}`;
    case 'array':
      return `[${field.value.map(fieldKey).join()}]`;
    case 'table':
      return `{${tableKey(field.value)}}`;
    default:
      return String(field.value);
  }
}

/** As `fieldKey`, for a table. The order of the entries does not count. */
export function tableKey(table: FieldTable): string {
  return Array.from(table, ([key, field]) => `${key.length}:${key}=${fieldKey(field)}`)
    .sort()
    .join();
}

export function nestedTooDeep(): ReplyError {
  return new ReplyError('SYNTAX_ERROR', `field table is nested more than ${MAX_TABLE_DEPTH} levels deep`);
}
