// JSON.parse forgets how a number was written, yet `19.90` is not `19.9` to a string, and `5.0` is not `5` to a date.
// Few fields ask, so the body is parsed a second time, with its decimals as text, only when one does.
import { isDateParts, millisOfDecimal, needsSpelling } from './dates.js';
import { SAFE_DIGITS } from './digits.js';
import type { JsonDocument } from './parse.js';
import { isRecord } from './scalars.js';
import { replaceNumerals } from './scan.js';

type Holder = Record<string, unknown>;

/** Gives `value`, which is `holder[key]` in the document being read, with its decimals read from their spelling. */
export type Respell = (value: unknown, holder: object, key: string) => unknown;

let document: JsonDocument | undefined;
/** For each object of the document, its twin from the second parse. */
let twins: Map<unknown, Holder> | undefined;

/** Readers are shared between documents, and a `@Transform` may read another within this one. */
export function whileReading<T>(current: JsonDocument, read: () => T): T {
  const outer = document;
  const outerTwins = twins;
  document = current;
  twins = undefined;
  try {
    return read();
  } finally {
    document = outer;
    twins = outerTwins;
  }
}

function pairUp(value: unknown, twin: unknown, pairs: Map<unknown, Holder>): void {
  if (typeof value !== 'object' || typeof twin !== 'object' || value === null || twin === null) return;
  pairs.set(value, twin as Holder);
  for (const key of Object.keys(twin)) pairUp((value as Holder)[key], (twin as Holder)[key], pairs);
}

/** Any other decimal is written as JavaScript would write it. */
function quoteIfUnusual(numeral: string): string | undefined {
  return numeral.length > SAFE_DIGITS || /0$|e|\.0{6}/i.test(numeral) ? `"${numeral}"` : undefined;
}

function twinOf(holder: object): Holder | undefined {
  if (document && !twins) {
    twins = new Map();
    const { text } = document;
    const quoted = replaceNumerals(text, Number.POSITIVE_INFINITY, quoteIfUnusual, true);
    if (quoted !== text) pairUp(document, { root: JSON.parse(quoted) }, twins);
  }
  return twins?.get(holder);
}

function respeller(needs: (value: unknown) => boolean | undefined, read: (numeral: string) => unknown): Respell {
  const holdsAny = (value: unknown): boolean =>
    needs(value) ?? ((Array.isArray(value) || isRecord(value)) && Object.values(value).some(holdsAny));
  const merge = (value: unknown, twin: unknown): unknown => {
    if (typeof value === 'number') return typeof twin === 'string' && Number(twin) === value ? read(twin) : value;
    const inner = twin as Holder | undefined;
    if (Array.isArray(value)) return value.map((item, index) => merge(item, inner?.[index]));
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, merge(item, inner?.[key])]));
  };
  return (value: unknown, holder: object, key: string): unknown =>
    typeof value !== 'string' && holdsAny(value) ? merge(value, twinOf(holder)?.[key]) : value;
}

/** By the type that a field, or each of its items, is read as. */
export const RESPELLERS: ReadonlyMap<unknown, Respell> = new Map<unknown, Respell>([
  [String, respeller((value) => (typeof value === 'number' ? true : undefined), String)],
  [
    Date,
    respeller((value) => {
      if (typeof value === 'number') return needsSpelling(value, document?.hasLongNumerals ?? false);
      return isDateParts(value) ? false : undefined;
    }, millisOfDecimal),
  ],
]);
