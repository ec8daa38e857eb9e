import { parseExactJson, stringifyExactJson } from '#conventions';
import { isJson } from './json.js';

export type Fields = Record<string, unknown>;

/** Reads `name = value` lines, or one JSON object. A value is JSON where it can be, and otherwise text. */
export function parseFields(text: string, label: string): Fields {
  const trimmed = text.trim();
  if (trimmed.startsWith('{')) {
    if (!isJson(trimmed)) throw new Error(`${label}: this starts like a JSON object but is not valid JSON.`);
    return parseExactJson(trimmed) as Fields;
  }
  const fields = new Map<string, unknown>();
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (!line.trim()) continue;
    const split = line.search(/[=:]/);
    const name = line.slice(0, Math.max(0, split)).trim();
    const value = line.slice(split + 1).trim();
    if (!name) throw new Error(`${label}, line ${index + 1}: write it as name = value.`);
    if (fields.has(name)) throw new Error(`${label}, line ${index + 1}: ${name} is given twice.`);
    fields.set(name, isJson(value) ? parseExactJson(value) : value);
  }
  return Object.fromEntries(fields);
}

/** The text that `parseFields` reads back as the same fields. */
export function printFields(fields: Fields = {}): string {
  const entries = Object.entries(fields);
  if (entries.some(([name]) => !/^[\w.$-]+$/.test(name))) return stringifyExactJson(fields);
  const isBare = (value: unknown): boolean => typeof value === 'string' && /^[\w./-]+$/.test(value) && !isJson(value);
  return entries.map(([name, value]) => `${name} = ${isBare(value) ? value : stringifyExactJson(value)}`).join('\n');
}
