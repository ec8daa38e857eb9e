// Text that was copied from a web page or a chat has spaces that look like any other, and marks that take no room.
const WIDE = '\\u00a0\\u2000-\\u200a\\u202f\\u205f\\u3000';
const HIDDEN = '\\u00ad\\u200b\\u200e\\u200f\\u2060\\ufeff';

const ODD = new RegExp(`[${WIDE}${HIDDEN}]`);
const EVERY_WIDE = new RegExp(`[${WIDE}]`, 'g');
const EVERY_HIDDEN = new RegExp(`[${HIDDEN}]`, 'g');

/** One character that cannot be seen, as the source of a regular expression. */
export const BLANK = `[ \\t${WIDE}${HIDDEN}]`;
const IS_BLANK = new RegExp(BLANK);

export function hasOddSpaces(text: string): boolean {
  return ODD.test(text);
}

/** Makes a line what it seems to be in its start, which `lead` matches, and at its end. The value between them stays. */
export function withPlainSpaces(line: string, lead: RegExp): string {
  if (!hasOddSpaces(line)) return line;
  const start = lead.exec(line)?.[0].length ?? 0;
  let end = line.length;
  while (end > start && IS_BLANK.test(line.charAt(end - 1)) && line[end - 2] !== '\\') end--;
  return plain(line.slice(0, start)) + line.slice(start, end);
}

function plain(text: string): string {
  return text.replace(EVERY_HIDDEN, '').replace(EVERY_WIDE, ' ');
}
