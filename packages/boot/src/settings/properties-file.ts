import { InvalidSettingError } from '../errors.js';
import type { Pair } from './layer.js';
import { BLANK, withPlainSpaces } from './odd-spaces.js';

/** The indent, the key and what separates it from its value. */
const LEAD = new RegExp(`^${BLANK}*(?:[^\\s=:]{0,256}${BLANK}*[=:]${BLANK}*)?`);
/** An indented line that is neither a setting nor a comment. */
const CONTINUATION = /^[ \t]+(?![\s#!])(?!.*(?:=|: ))./;

/** The documents in a `.properties` file, first to last. */
export async function parseProperties(text: string, name: string): Promise<Pair[][]> {
  const { parseLines } = await import('dot-properties');
  const lines = text.split('\n').map((line) => withPlainSpaces(line, LEAD));
  const documents: Pair[][] = [[]];
  for (const line of parseLines(lines.map((line, index) => trimmed(line, lines[index + 1] ?? '')).join('\n'))) {
    if (Array.isArray(line)) documents.at(-1)?.push(line as [string, string]);
    else if (/^[#!]---$/.test(line)) documents.push([]);
  }
  if (documents.flat().some(([key, value]) => key === 'spring' && value === ''))
    throw new InvalidSettingError(
      `${name} holds YAML. Rename it to .yml, or write lines like spring.rabbitmq.host=...`,
    );
  return documents;
}

/** Java keeps the spaces at the end of a line, where nobody sees or means them. An escaped one stays. */
function trimmed(line: string, next: string): string {
  const visible = line.trimEnd();
  let backslashes = 0;
  while (visible[visible.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 0 || CONTINUATION.test(next) ? visible : line.slice(0, visible.length + 1);
}
