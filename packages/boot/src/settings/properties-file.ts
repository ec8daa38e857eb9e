import { InvalidSettingError } from '../errors.js';
import { type Pair, siteOf, type Warn } from './layer.js';
import { BLANK, trimmedPasswordNotice, withPlainSpaces } from './odd-spaces.js';

/** The indent, the key and what separates it from its value. */
const LEAD = new RegExp(`^${BLANK}*(?:[^\\s=:]{0,256}${BLANK}*[=:]${BLANK}*)?`);
/** An indented line that is neither a setting nor a comment. */
const CONTINUATION = /^[ \t]+(?![\s#!]|spring\.)(?!.*(?:=|: ))./;
/** A setting on a line that continues a value: one that Springhare reads, or else one that is not indented. */
const SWALLOWED =
  /\n(?:[ \t]*(spring\.(?:rabbitmq|profiles|config)\b)[\w.[\]-]*[ \t]*[=:]|[\w-]+\.[\w.[\]-]+[ \t]*=)/gi;

/** The documents in a `.properties` file, first to last. */
export async function parseProperties(written: string, name: string, warn: Warn): Promise<Pair[][]> {
  const library = await import('dot-properties');
  const text = written
    .split('\n')
    .map((line, index) => withPlainSpaces(line, LEAD, () => warn(trimmedPasswordNotice(name, index))))
    .map((line, index, lines) => withoutEndSpaces(line, lines[index + 1] ?? ''))
    .join('\n');
  const documents: Pair[][] = [[]];
  for (const node of library.parseLines(text, true)) {
    if (node instanceof library.Pair) {
      const pair: Pair = [node.key, node.value];
      checkContinuation(pair, text.slice(node.range[0], node.range[3]), name, warn);
      documents.at(-1)?.push(pair);
    } else if (node instanceof library.Comment && /^[#!]---$/.test(node.comment)) documents.push([]);
  }
  if (documents.flat().some(([key, value]) => key === 'spring' && value === ''))
    throw new InvalidSettingError(
      `${name} holds YAML. Rename it to .yml, or write lines like spring.rabbitmq.host=...`,
    );
  return documents;
}

function checkContinuation([key, value]: Pair, source: string, origin: string, warn: Warn): void {
  const swallowed = [...source.matchAll(SWALLOWED)];
  if (swallowed.length === 0) return;
  const message =
    `${siteOf({ key, value, origin })} ends in a backslash, which makes the setting on the next line a part of its value. ` +
    'Write \\\\ for a backslash. If you see none, save the file as UTF-8.';
  if (swallowed.some(([, ourPrefix]) => ourPrefix)) throw new InvalidSettingError(message);
  warn(message);
}

/** Java keeps the spaces at the end of a line, where nobody sees or means them. */
function withoutEndSpaces(line: string, next: string): string {
  const visible = line.trimEnd();
  const hasEscapedSpace = endsInEscape(visible) && !CONTINUATION.test(next);
  return hasEscapedSpace ? line.slice(0, visible.length + 1) : visible;
}

function endsInEscape(line: string): boolean {
  let backslashes = 0;
  while (line[line.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}
