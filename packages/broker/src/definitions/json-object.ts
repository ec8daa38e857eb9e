import { isJsonObject, JsonNumber, keySpelling } from '#conventions';
import { InvalidSettingError } from '../access/errors.js';
import type { JsonTable } from '../model/fields.js';

/** A number, if that is what the value is or spells. `1000.0` is 1000, and a large one keeps its digits. */
export function numberFrom(value: unknown): number | JsonNumber | undefined {
  if (typeof value === 'number') return value;
  const spelt = typeof value === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(value);
  if (!spelt && typeof value !== 'bigint' && !(value instanceof JsonNumber)) return undefined;
  // JSON allows no leading zeros.
  const text = String(value)
    .trim()
    .replace(/^(-?)0+(?=\d)/, '$1');
  return Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER ? new JsonNumber(text) : Number(text);
}

/** A number that was meant as text, such as a routing key of `1.10`, is taken as it was written. */
export function textFrom(value: unknown): string | undefined {
  const exact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return exact || typeof value === 'string' || value instanceof JsonNumber ? String(value) : undefined;
}

export function booleanFrom(value: unknown): boolean | undefined {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : value;
  if (word === true || word === 'true') return true;
  return word === false || word === 'false' ? false : undefined;
}

/**
 * One JSON object as people type it: keys in any case and with `-` or `_`, numbers and booleans in quotes, and `null`
 * for what is left out. A refusal names the key but never the value, which may be a password.
 */
export class JsonObject {
  private readonly fields = new Map<string, { key: string; value: unknown; read: boolean; twin?: string }>();

  constructor(source: unknown) {
    if (!isJsonObject(source)) throw new InvalidSettingError('expected a JSON object');
    for (const [key, value] of Object.entries(source)) {
      const spelling = keySpelling(key);
      const earlier = this.fields.get(spelling);
      if (earlier) earlier.twin = key;
      else if (value !== null && value !== undefined) this.fields.set(spelling, { key, value, read: false });
    }
  }

  get(key: string): unknown {
    const field = this.fields.get(keySpelling(key));
    if (field?.twin) throw new InvalidSettingError(`'${field.key}' and '${field.twin}' are the same setting; keep one`);
    if (field) field.read = true;
    return field?.value;
  }

  /** Marks keys that say nothing that this broker needs. */
  skip(...keys: string[]): void {
    for (const key of keys) this.get(key);
  }

  unreadKeys(): string[] {
    return [...this.fields.values()].filter(({ read }) => !read).map(({ key }) => key);
  }

  optionalText(key: string): string | undefined {
    return this.get(key) === undefined ? undefined : this.text(key);
  }

  text(key: string, otherwise?: string): string {
    return this.read(key, 'a string', otherwise, textFrom);
  }

  /** One of a few fixed words, in lower case. */
  word(key: string, otherwise?: string): string {
    return this.text(key, otherwise).trim().toLowerCase();
  }

  flag(key: string, otherwise: boolean): boolean {
    return this.read(key, 'true or false', otherwise, booleanFrom);
  }

  number(key: string, otherwise: number): number | JsonNumber {
    return this.read(key, 'a number', otherwise, numberFrom);
  }

  list(key: string): unknown[] {
    return this.read(key, 'a list', [], (value) => (Array.isArray(value) ? value : undefined));
  }

  /** RabbitMQ writes some empty objects as empty lists. */
  table(key: string): JsonTable {
    return this.read(key, 'an object', {}, (value) => {
      if (Array.isArray(value)) return value.length === 0 ? {} : undefined;
      return isJsonObject(value) ? (value as JsonTable) : undefined;
    });
  }

  /** A list of strings, or one string with commas. */
  tags(key: string, otherwise: string[] = []): string[] {
    return this.read(key, 'a list of strings', otherwise, (value) => {
      const tags: unknown = typeof value === 'string' ? value.split(',') : value;
      if (!Array.isArray(tags) || tags.some((tag) => typeof tag !== 'string')) return undefined;
      return tags.map((tag: string) => tag.trim()).filter((tag) => tag !== '');
    });
  }

  private read<T>(
    key: string,
    expected: string,
    otherwise: T | undefined,
    convert: (value: unknown) => T | undefined,
  ): T {
    const given = this.get(key);
    const value = given === undefined ? otherwise : convert(given);
    if (value !== undefined) return value;
    throw new InvalidSettingError(given === undefined ? `'${key}' is missing` : `'${key}' must be ${expected}`);
  }
}
