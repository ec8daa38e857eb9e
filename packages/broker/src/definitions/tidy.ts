import { isIntegerKey } from '../access/policy-definition.js';
import type { PlainTable, PlainValue } from '../model/fields.js';
import { booleanFrom, numberFrom } from './json-object.js';

const INTEGERS = ['max-priority', 'quorum-initial-group-size'];
const WORDS = ['queue-type', 'overflow', 'queue-mode', 'dead-letter-strategy', 'queue-leader-locator'];
const NAMES = ['dead-letter-exchange', 'dead-letter-routing-key', 'alternate-exchange', 'delayed-type'];

/** What the value of a well-known setting stands for, or `undefined` for any other setting. */
function meaning(setting: string, value: PlainValue): PlainValue | undefined {
  if (isIntegerKey(setting) || INTEGERS.includes(setting)) return numberFrom(value) ?? value;
  if (setting === 'single-active-consumer') return booleanFrom(value) ?? value;
  if (WORDS.includes(setting)) return typeof value === 'string' ? value.toLowerCase() : value;
  return NAMES.includes(setting) ? value : undefined;
}

/** Mends the case and the quotes of well-known settings, in a policy or among arguments. The rest is the user's own. */
export function tidySettings(table: PlainTable): PlainTable {
  return Object.fromEntries(
    Object.entries(table).map(([key, value]) => {
      const tidyKey = key.toLowerCase();
      const tidyValue = meaning(tidyKey.replace(/^x-/, ''), value);
      return tidyValue === undefined ? [key, value] : [tidyKey, tidyValue];
    }),
  );
}
