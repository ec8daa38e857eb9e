import { isPassword } from './secrets.js';

// Text that was copied from a web page or a chat has spaces that look like any other, and marks that take no room.
export const WIDE = '\\u00a0\\u2000-\\u200a\\u202f\\u205f\\u3000';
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

/**
 * Makes a line what it seems to be in its start, which `lead` matches, and at its end. The value between them stays.
 * Only in a password may such a space be meant, so `onPasswordTrimmed` is told when one loses any.
 */
export function withPlainSpaces(line: string, lead: RegExp, onPasswordTrimmed: () => void): string {
  if (!hasOddSpaces(line)) return line;
  const start = lead.exec(line)?.[0].length ?? 0;
  let end = line.length;
  while (end > start && IS_BLANK.test(line.charAt(end - 1)) && line[end - 2] !== '\\') end--;
  const [key = '', gap = ''] = line.slice(0, start).split(/[:=]/);
  const value = line.slice(start, end);
  const isTrimmed = hasOddSpaces(gap + line.slice(end)) && !/^["']/.test(value);
  if (isTrimmed && isPassword(plainSpaces(key).trim())) onPasswordTrimmed();
  return plainSpaces(line.slice(0, start)) + value;
}

export function trimmedPasswordNotice(name: string, index: number): string {
  return `In ${name}, line ${index + 1}, a no-break or zero-width space beside the password is dropped. Delete it, or set the password in the environment.`;
}

export function plainSpaces(text: string): string {
  return text.replace(EVERY_HIDDEN, '').replace(EVERY_WIDE, ' ');
}
