import { inspect } from 'node:util';

/** PostgreSQL cannot index much more. */
const LONGEST_KEY = 1000;

/** The text of what names a row of the database. `refuse` makes the error from the words that complete "… must be". */
export function keyText(key: unknown, refuse: (expected: string) => Error): string {
  const text = typeof key === 'string' || typeof key === 'bigint' || Number.isFinite(key) ? String(key) : '';
  if (text !== '' && Buffer.byteLength(text) <= LONGEST_KEY && !/[\0\p{Cs}]/u.test(text)) return text;
  const given = inspect(key, { depth: 0, maxStringLength: 40 });
  throw refuse(`a number, or text of 1 to ${LONGEST_KEY} bytes, not ${given}`);
}
