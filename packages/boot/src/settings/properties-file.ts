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
  for (const line of parseLines(withoutUnseen(lines).join('\n'))) {
    if (Array.isArray(line)) documents.at(-1)?.push(line as [string, string]);
    else if (/^[#!]---$/.test(line)) documents.push([]);
  }
  if (documents.flat().some(([key, value]) => key === 'spring' && value === ''))
    throw new InvalidSettingError(
      `${name} holds YAML. Rename it to .yml, or write lines like spring.rabbitmq.host=...`,
    );
  return documents;
}

/** Java keeps the spaces at the end of a line, and ends a value at a blank one, where nobody sees or means either. */
function withoutUnseen(lines: readonly string[]): string[] {
  const kept: string[] = [];
  let continued: number | undefined;
  for (const line of lines) {
    const visible = line.trimEnd();
    if (visible !== '' && continued !== undefined && CONTINUATION.test(line)) {
      kept.splice(continued, kept.length, (kept[continued] ?? '').trimEnd());
    }
    if (visible !== '') continued = endsInEscape(visible) ? kept.length : undefined;
    // An escaped space stays.
    kept.push(endsInEscape(visible) ? line.slice(0, visible.length + 1) : visible);
  }
  return kept;
}

function endsInEscape(line: string): boolean {
  let backslashes = 0;
  while (line[line.length - 1 - backslashes] === '\\') backslashes++;
  return backslashes % 2 === 1;
}
