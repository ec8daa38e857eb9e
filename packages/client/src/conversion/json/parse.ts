import { randomUUID } from 'node:crypto';
import { ConversionError, messageOf } from '../../errors.js';
import { MAX_DIGITS } from './scalars.js';

/** The shortest integer that a number cannot hold has 16 digits. Spelled out, the pattern skips ahead much faster. */
const LONG_DIGITS = new RegExp('\\d'.repeat(16));
const NUMBER = /-?\d[\d.eE+-]*/y;
const BIG_INTEGER_TAG = randomUUID();

type Span = readonly [start: number, end: number];

/** JSON.parse, except that it refuses deep nesting before building anything, and gives big integers as bigints. */
export function parseJson(source: string, maxDepth: number): unknown {
  const text = source.charCodeAt(0) === 0xfeff ? source.slice(1) : source;
  const harmless = text.length <= 2 * maxDepth && !LONG_DIGITS.test(text);
  const bigIntegers = harmless ? undefined : scan(text, maxDepth);
  try {
    return bigIntegers?.length ? parseKeeping(bigIntegers, text) : JSON.parse(text);
  } catch (cause) {
    throw new ConversionError(`The body is not valid JSON: ${withoutExcerpt(messageOf(cause))}.`, { cause });
  }
}

/** V8 quotes the body, which may hold secrets or line breaks, and this text goes to logs. */
function withoutExcerpt(message: string): string {
  return message.replace(/(?:^|, )(?:\.\.\.)?".*$/s, '').replace(/\p{Cc}/gu, '?') || 'Unexpected text';
}

/** Checks the nesting, and finds the integers that JSON.parse would round. */
function scan(text: string, maxDepth: number): Span[] {
  const bigIntegers: Span[] = [];
  let depth = 0;
  let digits = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= 0x30 && code <= 0x39) {
      if (++digits === 16) at = noteNumber(text, at - 15, bigIntegers) - 1;
      continue;
    }
    digits = 0;
    if (code === 0x22) at = endOfString(text, at);
    else if (code === 0x5d || code === 0x7d) depth--;
    else if ((code === 0x5b || code === 0x7b) && ++depth > maxDepth) {
      throw new ConversionError(`The body nests deeper than the limit of ${maxDepth} levels (maxPayloadDepth).`);
    }
  }
  return bigIntegers;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === 0x5c) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** Looks at a long run of digits, and returns where its number ends. */
function noteNumber(text: string, firstDigit: number, bigIntegers: Span[]): number {
  const start = text[firstDigit - 1] === '-' ? firstDigit - 1 : firstDigit;
  NUMBER.lastIndex = start;
  NUMBER.test(text);
  const end = NUMBER.lastIndex;
  if (/[.eE+]/.test(text.charAt(start - 1))) return end;
  const literal = text.slice(start, end);
  if (!/^-?[1-9]\d*$/.test(literal) || Number.isSafeInteger(Number(literal))) return end;
  if (end - firstDigit > MAX_DIGITS) throw new ConversionError(`The body has an integer of over ${MAX_DIGITS} digits.`);
  bigIntegers.push([start, end]);
  return end;
}

/** Node 20 does not show a reviver the source text, so each big integer is swapped for a tagged pair. */
function parseKeeping(bigIntegers: Span[], text: string): unknown {
  let tagged = '';
  let copied = 0;
  for (const [start, end] of bigIntegers) {
    tagged += `${text.slice(copied, start)}["${BIG_INTEGER_TAG}","${text.slice(start, end)}"]`;
    copied = end;
  }
  return untag(JSON.parse(tagged + text.slice(copied)));
}

function untag(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value[0] === BIG_INTEGER_TAG ? BigInt(value[1]) : value.map(untag);
  const record = value as Record<string, unknown>;
  for (const key in record) record[key] = untag(record[key]);
  return record;
}
