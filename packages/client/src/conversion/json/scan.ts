import { ConversionError } from '../../errors.js';
import { SAFE_DIGITS } from './digits.js';

/** Gives the JSON to put in a numeral's place, if any. */
type Replace = (numeral: string) => string | undefined;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const MINUS = 0x2d;
const POINT = 0x2e;
const PLUS = 0x2b;
const COMMA = 0x2c;
const LOWER_CASE = 0x20;
const E = 0x65;
const OPENING = 0x7b;
const CLOSING = 0x7d;

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

/**
 * Goes through JSON without building it, and refuses deep nesting. `replace` gets the numerals that a number may not
 * hold or, with `everyDecimal`, all that have a point too.
 */
export function replaceNumerals(text: string, maxDepth: number, replace: Replace, everyDecimal: boolean): string {
  let result = '';
  let copied = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    let code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (isDigit(code) || code === MINUS) {
      const start = at;
      let isWanted = false;
      for (; ; code = text.charCodeAt(++at)) {
        if (isDigit(code) || code === MINUS || code === PLUS) continue;
        if (code === POINT) isWanted ||= everyDecimal;
        else if ((code | LOWER_CASE) === E) isWanted = true;
        else break;
      }
      const replacement = isWanted || at - start > SAFE_DIGITS ? replace(text.slice(start, at)) : undefined;
      if (replacement !== undefined) {
        result += text.slice(copied, start) + replacement;
        copied = at;
      }
      at--;
      // Square brackets are to braces as capitals are to small letters.
    } else if ((code | LOWER_CASE) === CLOSING) depth--;
    else if ((code | LOWER_CASE) === OPENING && ++depth > maxDepth) {
      throw new ConversionError(`The body nests deeper than the limit of ${maxDepth} levels (maxPayloadDepth).`);
    }
  }
  return copied === 0 ? text : result + text.slice(copied);
}

/** The members of a JSON object, with each value as it is written, and unchecked. `undefined` if it is no object. */
export function rawMembers(text: string): [name: string, value: string][] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const members: [string, string][] = [];
  const name = /\s*"([^"\\]*)"\s*:/y;
  let at = text.indexOf('{');
  do {
    name.lastIndex = at + 1;
    const found = name.exec(text);
    if (!found) return undefined;
    at = endOfValue(text, name.lastIndex);
    members.push([found[1] as string, text.slice(name.lastIndex, at).trim()]);
  } while (text.charCodeAt(at) === COMMA);
  return text.slice(at).trimEnd() === '}' ? members : undefined;
}

function endOfValue(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if ((code | LOWER_CASE) === OPENING) depth++;
    else if ((code | LOWER_CASE) === CLOSING ? depth-- === 0 : code === COMMA && depth === 0) return at;
  }
  return text.length;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}
