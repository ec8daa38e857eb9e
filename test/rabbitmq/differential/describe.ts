import { Typed } from '../../support/wire/index.js';

/** One line for a value, with table keys sorted, number types shown, and the time of a death left out. */
export function describe(value: unknown): string {
  if (value instanceof Typed) return value.tag === 'T' ? 'time' : `${value.value}${value.tag}`;
  if (Array.isArray(value)) return `[${value.map(describe).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, item]) => `${key}: ${describe(item)}`).join(', ')}}`;
}

/** A method's flags are shown only when set. */
export function describeMethod(
  name: string,
  fields: object,
  message?: { body?: unknown; properties?: object },
): string {
  const shown = Object.entries(fields).filter(([, value]) => value !== false && describe(value) !== '{}');
  const content = message?.properties ? ` ${message.body} ${describe(message.properties)}` : '';
  return `${name} ${describe(Object.fromEntries(shown))}${content}`;
}
