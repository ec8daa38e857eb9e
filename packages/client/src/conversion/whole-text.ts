import { AmqpError } from '../errors.js';

/** UTF-8 has no bytes for half of a surrogate pair, and Node would write another character in its place. */
export function requireWholeText(what: string, value: unknown): void {
  if (typeof value !== 'string' || value.isWellFormed()) return;
  throw new AmqpError(
    'INVALID_MESSAGE',
    `${what} holds half of a character, as when an emoji is cut in two. Mend it with toWellFormed().`,
  );
}
