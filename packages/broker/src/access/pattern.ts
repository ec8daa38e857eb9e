import { createContext, Script } from 'node:vm';
import { InvalidSettingError } from './errors.js';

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

/** Only a repeated group, as in `(\w+\.?)+`, can take exponential time over a name. */
const REPEATED_GROUP = /\)[*+{]/;
const MATCH_TIMEOUT = 500;

/**
 * A regular expression as RabbitMQ applies it to names: PCRE syntax, matched anywhere in the name's UTF-8 bytes.
 * Syntax that JavaScript lacks is translated or refused, never read differently.
 */
export class Pattern {
  private readonly test: (bytes: string) => boolean;

  constructor(readonly source: string) {
    const ignoreCase = source.startsWith('(?i)');
    try {
      const translated = asBytes(ignoreCase ? source.slice(4) : source).replace(TOKEN, translate);
      const expression = new RegExp(translated, ignoreCase ? 'i' : '');
      this.test = REPEATED_GROUP.test(translated) ? timeLimited(expression) : (bytes) => expression.test(bytes);
    } catch (error) {
      const reason = (error as Error).message.split(': ').at(-1);
      throw new InvalidSettingError(`'${source}' is not a supported regular expression: ${reason}`);
    }
  }

  matches(name: string): boolean {
    return this.test(asBytes(name));
  }
}

let sandbox: { script: Script; context: Record<string, unknown> } | undefined;

/** As in RabbitMQ, a match that takes too much work is no match. */
function timeLimited(expression: RegExp): (bytes: string) => boolean {
  sandbox ??= { script: new Script('test()'), context: createContext() };
  const { script, context } = sandbox;
  return (bytes) => {
    context.test = (): boolean => expression.test(bytes);
    try {
      return script.runInContext(context, { timeout: MATCH_TIMEOUT });
    } catch {
      return false;
    }
  };
}

/** Makes `text` match only itself inside a pattern. */
export function quote(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function asBytes(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1');
}

function translate(token: string): string {
  if (token.startsWith('\\Q')) return quote(token.slice(2).replace(/\\E$/, ''));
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
