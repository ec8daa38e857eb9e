import type * as Yaml from 'yaml';
import { BLANK, plainSpaces, WIDE, withPlainSpaces } from './odd-spaces.js';

/** The indent, a list's dash, and a key with its colon. */
const LEAD = new RegExp(`^${BLANK}*(?:-${BLANK}+)?(?:[^\\s:"'#]{1,256}${BLANK}*:(?:${BLANK}+|$))?`);
const OPENS_BLOCK_TEXT = /^[^#]*[:-] +[|>][-+\d]*\s*(?:#|$)/;
/** With no space after it either, a `#` may be part of a password. */
const SPACE_BEFORE_COMMENT = new RegExp(`^([^"'#]*)[${WIDE}]#(?=\\s|$)`);
const NO_MORE_ON_LINE = new RegExp(`^${BLANK}*(?:[#\\n]|$)`);
/** Keeps a crafted file from growing without bound. */
const MAX_INDENT = 64;

/**
 * Rewrites, line for line, what people mean and the parser does not take: odd spaces, and values in quotes or brackets
 * that go on with too little indentation, as Spring's parser allows.
 */
export function tidyLayout(yaml: typeof Yaml, text: string, onPasswordTrimmed: (index: number) => void): string {
  let blockIndent = Number.POSITIVE_INFINITY;
  let wrapped = { end: 0, indent: '', isQuoted: false };
  let scanned = 0;
  let next = 0;
  let followsKey = false;
  const lines = text.split('\n').map((line, index) => {
    const start = next;
    next += line.length + 1;
    const tidy = (): string =>
      withPlainSpaces(line, LEAD, () => onPasswordTrimmed(index)).replace(SPACE_BEFORE_COMMENT, '$1 #');
    if (start < wrapped.end) return wrapped.indent + (wrapped.isQuoted ? line.slice(0, wrapped.end - start) : tidy());
    const indent = line.search(/[^ ]/);
    if (indent < 0 || indent > blockIndent) return line;
    const plain = tidy();
    blockIndent = OPENS_BLOCK_TEXT.test(plain) ? plain.search(/[^ ]/) : Number.POSITIVE_INFINITY;
    const [lead = ''] = LEAD.exec(line) ?? [];
    const value = line.slice(lead.length);
    const opensValue = (followsKey || /[:-]/.test(lead)) && /^["'[{]/.test(value);
    followsKey = plain.trimEnd().endsWith(':');
    if (!opensValue || start < scanned) return plain;
    scanned = endOfValue(yaml, text, start + lead.length);
    const isClosed = /["'\]}]/.test(text.charAt(scanned - 1)) && NO_MORE_ON_LINE.test(text.slice(scanned));
    if (scanned < next || !isClosed) return plain;
    wrapped = { end: scanned, indent: ' '.repeat(Math.min(lead.length, MAX_INDENT)), isQuoted: /^["']/.test(value) };
    return wrapped.isQuoted ? plainSpaces(lead) + value : plain;
  });
  return lines.join('\n');
}

/** Lexes a value in quotes or brackets as a document of its own, where indentation does not matter. */
function endOfValue({ CST, Lexer }: typeof Yaml, text: string, start: number): number {
  let end = start;
  let depth = 0;
  for (const token of new Lexer().lex(text.slice(start))) {
    if (token === CST.FLOW_END) break;
    if (token === CST.DOCUMENT || token === CST.SCALAR) continue;
    end += token.length;
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (depth === 0) break;
  }
  return end;
}
