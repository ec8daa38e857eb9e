import { stringifyExactJson } from '#conventions';
import { preconditionFailed } from './errors.js';
import { type Field, type FieldTable, fieldKey, integerOf, jsonValue } from './fields.js';

function inequivalent(resource: string, name: string, received: string, current: string): Error {
  return preconditionFailed(
    `inequivalent arg '${name}' for ${resource}: received ${received} but current is ${current}`,
  );
}

export function assertSame<T>(resource: string, name: string, current: T, received: T): void {
  if (current !== received) throw inequivalent(resource, name, `'${received}'`, `'${current}'`);
}

export function assertSameArguments(
  resource: string,
  names: Iterable<string>,
  current: FieldTable,
  received: FieldTable,
): void {
  for (const name of names) {
    const [was, is] = [current.get(name), received.get(name)];
    if (was && is) {
      if (fieldKey(was) === fieldKey(is) && (integerOf(was) === undefined) === (integerOf(is) === undefined)) continue;
      throw inequivalent(resource, name, `'${showValue(is)}'`, `'${showValue(was)}'`);
    }
    if (was || is) throw inequivalent(resource, name, showTyped(is), showTyped(was));
  }
}

/** A value as RabbitMQ's reply texts show it. */
export function showValue(field: Field): string {
  if (field.type === 'void') return 'undefined';
  if (field.type === 'double' || field.type === 'float') {
    return Number.isInteger(field.value) ? field.value.toFixed(1) : String(field.value);
  }
  return typeof field.value === 'object' ? stringifyExactJson(jsonValue(field)) : String(field.value);
}

function showTyped(field: Field | undefined): string {
  return field ? `the value '${showValue(field)}' of type '${field.type}'` : 'none';
}
