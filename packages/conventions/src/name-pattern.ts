// The patterns of policies and permissions: PCRE syntax, matched anywhere in a name's UTF-8 bytes.

const POSIX_CLASSES = new Map([
  ['alpha', 'A-Za-z'],
  ['digit', '0-9'],
  ['alnum', 'A-Za-z0-9'],
  ['upper', 'A-Z'],
  ['lower', 'a-z'],
  ['xdigit', '0-9A-Fa-f'],
  ['word', '\\w'],
  ['blank', ' \\t'],
  ['space', ' \\t-\\r'],
  ['punct', '!-/:-@\\[-`{-~'],
]);

const END_OR_LAST_NEWLINE = '(?=\\n?$)';
const TRANSLATIONS = new Map([
  ['\\A', '^'],
  ['\\z', '$'],
  ['\\Z', END_OR_LAST_NEWLINE],
  ['$', END_OR_LAST_NEWLINE],
  ['.', '[^\\n]'],
]);

/** A quoted run, an escape, a whole character class, or one of the two characters whose meaning differs. */
const TOKEN = /\\Q.*?(?:\\E|$)|\\x\{|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|[.$]/gs;
/** JavaScript would read these escapes as plain letters, and so match other names than RabbitMQ does. */
const FOREIGN_ESCAPE = /^\\(?:(?![bdfnrstwxBDSW])[A-Za-z]|x\{)$/;

/** For names that have been through `asBytes`. Syntax that JavaScript lacks is translated, or else this throws. */
export function translatePattern(source: string): RegExp {
  const ignoreCase = source.startsWith('(?i)');
  return new RegExp(asBytes(ignoreCase ? source.slice(4) : source).replace(TOKEN, translate), ignoreCase ? 'i' : '');
}

/** `undefined` for a pattern that only RabbitMQ can read. */
export function patternMatches(source: string, name: string): boolean | undefined {
  try {
    return translatePattern(source).test(asBytes(name));
  } catch {
    return undefined;
  }
}

/** Makes `text` match only itself inside a pattern. */
export function quotePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function asBytes(text: string): string {
  return /^\p{ASCII}*$/u.test(text)
    ? text
    : Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}

function translate(token: string): string {
  if (token.startsWith('\\Q')) return quotePattern(token.slice(2).replace(/\\E$/, ''));
  if (token.startsWith('[')) return translateClass(token);
  return TRANSLATIONS.get(token) ?? checkEscape(token);
}

function translateClass(token: string): string {
  return token.replace(/^(\[\^?)\]/, '$1\\]').replace(/\[:(\^?\w+):\]|\\x\{|\\./gs, (part: string, name?: string) => {
    if (name === undefined) return checkEscape(part);
    const characters = POSIX_CLASSES.get(name);
    if (characters === undefined) throw new Error(`${part} is not implemented`);
    return characters;
  });
}

function checkEscape(token: string): string {
  if (FOREIGN_ESCAPE.test(token)) throw new Error(`${token} is not implemented`);
  return token;
}
