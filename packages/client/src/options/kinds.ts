import { parseDuration, parseNumber, parseSize } from '#conventions';
import { LONGEST_TIMER } from '../support/time.js';

/** How to read one kind of option, from code or from the text of a setting. */
export interface OptionKind {
  /** Completes "must be …". */
  readonly expected: string;
  /** True if only code can give the value, and no settings file. */
  readonly codeOnly?: boolean;
  /** The value, or `undefined` if it is not of this kind. */
  read(value: unknown): unknown;
}

function amount(
  expected: string,
  parse: (text: string) => number | undefined,
  accepts: (value: number) => boolean,
): OptionKind {
  return {
    expected,
    read(value: unknown): number | undefined {
      const number = typeof value === 'string' ? parse(value) : value;
      return typeof number === 'number' && accepts(number) ? number : undefined;
    },
  };
}

export function integer(least: number, most: number = Number.MAX_SAFE_INTEGER): OptionKind {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return amount(`a whole number ${range}`, parseNumber, (n) => Number.isInteger(n) && n >= least && n <= most);
}

export const factor: OptionKind = amount('a number of at least 1', parseNumber, (n) => n >= 1 && Number.isFinite(n));

export const share: OptionKind = amount('a number from 0 to 1', parseNumber, (n) => n >= 0 && n <= 1);

export function duration(least: number = 0): OptionKind {
  const expected = `a duration from ${least} ms to 24 days, in milliseconds or like "5s"`;
  return amount(expected, parseDuration, (n) => n >= least && n <= LONGEST_TIMER);
}

export const size: OptionKind = amount(
  'a size, in bytes or like "16MB"',
  parseSize,
  (n) => n >= 1 && Number.isFinite(n),
);

export const text: OptionKind = {
  expected: 'text',
  read: (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined),
};

export const flag: OptionKind = {
  expected: 'true or false',
  read(value: unknown): boolean | undefined {
    const word = typeof value === 'string' || typeof value === 'boolean' ? String(value).trim() : '';
    if (/^(true|yes|on|1)$/i.test(word)) return true;
    return /^(false|no|off|0)$/i.test(word) ? false : undefined;
  },
};

export function oneOf(...words: readonly string[]): OptionKind {
  return {
    expected: `one of ${words.join(', ')}`,
    read: (value: unknown): string | undefined =>
      typeof value === 'string' ? words.find((word) => word === value.trim().toLowerCase()) : undefined,
  };
}

export const textList: OptionKind = {
  expected: 'a list, or text with commas between its items',
  read(value: unknown): string[] | undefined {
    const items: unknown = typeof value === 'string' ? value.split(',') : value;
    if (!Array.isArray(items) || items.some((item) => typeof item !== 'string')) return undefined;
    const filled = items.map((item: string) => item.trim()).filter(Boolean);
    return filled.length > 0 ? filled : undefined;
  },
};

export function objectWith(...methods: readonly string[]): OptionKind {
  return {
    expected: methods.length > 0 ? `an object with ${methods.join(', ')}` : 'an object',
    codeOnly: true,
    read(value: unknown): unknown {
      if (typeof value !== 'object' || value === null) return undefined;
      return methods.every((method) => typeof Reflect.get(value, method) === 'function') ? value : undefined;
    },
  };
}

export const callback: OptionKind = {
  expected: 'a function',
  codeOnly: true,
  read: (value: unknown): unknown => (typeof value === 'function' ? value : undefined),
};

export const array: OptionKind = {
  expected: 'an array',
  codeOnly: true,
  read: (value: unknown): unknown => (Array.isArray(value) ? value : undefined),
};

export const flagOrObject: OptionKind = {
  expected: 'true, false or an object',
  read: (value: unknown): unknown => flag.read(value) ?? objectWith().read(value),
};
