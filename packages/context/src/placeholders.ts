import { ContextError } from './errors.js';

export type PropertyValue = string | readonly string[];

/** Gives the value of a setting, or `undefined` where it is not set. */
export type PropertyLookup = (key: string) => PropertyValue | undefined;

const MAX_LENGTH = 1 << 20;
const MAX_NESTING = 32;

/**
 * Replaces each `${key}` and `${key:default}`, which may nest; `\${` stands for a literal `${`. A text that is one
 * placeholder for a list gives the list. Errors begin with `site`, and never quote a value, as it may be a password.
 */
export function resolvePlaceholders(text: string, lookup: PropertyLookup, site: string, depth = 0): PropertyValue {
  if (depth > MAX_NESTING) throw invalid(`${site} nests placeholders more than ${MAX_NESTING} deep.`);
  let result = '';
  let done = 0;
  for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', done)) {
    if (start > done && text[start - 1] === '\\') {
      result += `${text.slice(done, start - 1)}\${`;
      done = start + 2;
      continue;
    }
    const { colon, end } = measure(text, start, site);
    const key = String(resolvePlaceholders(text.slice(start + 2, colon ?? end), lookup, site, depth + 1)).trim();
    let value = lookup(key);
    if (value === undefined && colon !== undefined)
      value = resolvePlaceholders(text.slice(colon + 1, end), lookup, site, depth + 1);
    if (value === undefined)
      throw invalid(`${site} needs the setting '${key}', which is not set. Set it, or write \${${key}:default}.`);
    if (start === 0 && end === text.length - 1) return value;
    result += text.slice(done, start) + String(value);
    if (result.length > MAX_LENGTH) throw invalid(`${site} grows past ${MAX_LENGTH} characters.`);
    done = end + 1;
  }
  return result + text.slice(done);
}

function measure(text: string, start: number, site: string): { colon?: number; end: number } {
  let colon: number | undefined;
  let open = 0;
  for (let index = start + 1; index < text.length; index++) {
    const character = text[index];
    if (character === '{') open++;
    else if (character === ':' && open === 1) colon ??= index;
    else if (character === '}' && --open === 0) return { colon, end: index };
  }
  throw invalid(`${site} has a '\${' with no closing '}'. Close it, or write '\\\${' for the characters themselves.`);
}

function invalid(message: string): ContextError {
  return new ContextError('INVALID_SETTING', message);
}
