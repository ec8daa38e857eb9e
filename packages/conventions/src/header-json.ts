// Between JSON and the client's headers and arguments, where `{ '!': type, value }` names a value's AMQP type.

import { JsonNumber } from './json-number.js';
import { isJsonObject } from './parse-json.js';
import { isDate } from './realms.js';

const TYPE_TAG = '!';

function mapValues(object: object, convert: (value: unknown) => unknown): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) => (value === undefined ? [] : [[key, convert(value)]])),
  );
}

/** As the HTTP API shows it: a time in seconds, bytes in base64, and every number with all its digits. */
export function headerToJson(value: unknown): unknown {
  if (typeof value === 'bigint') return JsonNumber.ofInteger(value);
  // JSON would fill the last digits of a large one with zeros.
  if (Number.isInteger(value) && Math.abs(value as number) < 2 ** 63) return headerToJson(BigInt(value as number));
  if (typeof value === 'number') return JsonNumber.ofDouble(value);
  if (isDate(value)) return Math.floor(value.getTime() / 1000);
  if (value instanceof Uint8Array) return btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(''));
  if (Array.isArray(value)) return value.map(headerToJson);
  if (!isJsonObject(value)) return value;
  return TYPE_TAG in value && 'value' in value
    ? typedToJson(value[TYPE_TAG], value.value)
    : mapValues(value, headerToJson);
}

function typedToJson(type: unknown, value: unknown): unknown {
  if ((type === 'double' || type === 'float') && typeof value === 'number') return JsonNumber.ofDouble(value);
  if (type !== 'decimal' || !isJsonObject(value)) return headerToJson(value);
  return JsonNumber.ofDecimal(Number(value.digits), Number(value.places));
}

/** Throws a `RangeError` for a number that no AMQP type holds. */
export function headerFromJson(value: unknown): unknown {
  if (value instanceof JsonNumber) {
    const exact = value.toAmqp();
    return typeof exact === 'bigint' ? exact : { [TYPE_TAG]: 'double', value: exact };
  }
  if (Array.isArray(value)) return value.map(headerFromJson);
  return isJsonObject(value) ? mapValues(value, headerFromJson) : value;
}
