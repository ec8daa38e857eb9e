import { randomUUID } from 'node:crypto';
import { ConversionError, messageOf } from '../../errors.js';
import { losesDigits, MAX_DIGITS, SAFE_DIGITS } from './digits.js';
import { replaceNumerals } from './scan.js';

const LONG_DIGITS = '[\\d.]'.repeat(SAFE_DIGITS + 1);
const LARGE_EXPONENT = /\d[eE][+-]?\d\d\d+(?:[\s,\]}]|$)/.source;
/** Spelled out and in one pattern, these skip ahead much faster. */
const MAY_BE_INEXACT = new RegExp(`${LONG_DIGITS}|${LARGE_EXPONENT}`);
const JSON_NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const INTEGER = /^-?\d+$/;
const NUMERAL_TAG = randomUUID();

/** A body, parsed. */
export interface JsonDocument {
  readonly text: string;
  root: unknown;
  /** Whether a numeral has more digits than any number is sure to hold. */
  readonly hasLongNumerals: boolean;
}

/**
 * JSON.parse, except that it refuses deep nesting before building anything, and rounds nothing: a big integer becomes a
 * bigint, and a decimal that no number holds stays text.
 */
export function parseJson(source: string, maxDepth: number): JsonDocument {
  // A sender in C may count the zero that ends its string.
  const text = source.slice(source.charCodeAt(0) === 0xfeff ? 1 : 0, source.endsWith('\0') ? -1 : undefined);
  let hasLongNumerals = false;
  let tagged = text;
  if (text.length > 2 * maxDepth || MAY_BE_INEXACT.test(text)) {
    const tag = (numeral: string): string | undefined => {
      hasLongNumerals = true;
      return tagIfInexact(numeral);
    };
    tagged = replaceNumerals(text, maxDepth, tag, false);
  }
  try {
    return { text, root: tagged === text ? JSON.parse(text) : untag(JSON.parse(tagged)), hasLongNumerals };
  } catch (cause) {
    throw new ConversionError(`The body is not valid JSON: ${withoutExcerpt(messageOf(cause))}.`, { cause });
  }
}

/** V8 quotes the body, which may hold secrets or line breaks, and this text goes to logs. */
function withoutExcerpt(message: string): string {
  return message.replace(/(?:^|, )(?:\.\.\.)?".*$/s, '').replace(/\p{Cc}/gu, '?') || 'Unexpected text';
}

/** Node 20 does not show a reviver the source text, so a numeral is swapped for a pair. A string would pass as a key. */
function tagIfInexact(numeral: string): string | undefined {
  const isInteger = INTEGER.test(numeral);
  if (isInteger ? Number.isSafeInteger(Number(numeral)) : !losesDigits(numeral)) return undefined;
  if (!JSON_NUMERAL.test(numeral)) return undefined;
  if (isInteger && numeral.replace('-', '').length > MAX_DIGITS) {
    throw new ConversionError(`The body has an integer of over ${MAX_DIGITS} digits.`);
  }
  return `["${NUMERAL_TAG}","${numeral}"]`;
}

function untag(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    if (value[0] !== NUMERAL_TAG) return value.map(untag);
    return INTEGER.test(value[1]) ? BigInt(value[1]) : value[1];
  }
  const record = value as Record<string, unknown>;
  for (const key in record) record[key] = untag(record[key]);
  return record;
}
