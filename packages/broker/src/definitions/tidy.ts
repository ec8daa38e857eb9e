import { InvalidSettingError } from '../access/index.js';
import { isIntegerKey } from '../access/policy-definition.js';
import type { JsonTable, JsonValue } from '../model/fields.js';
import { booleanFrom, numberFrom, textFrom } from './json-object.js';

const INTEGERS = ['max-priority', 'quorum-initial-group-size'];
const WORDS = [
  'queue-type',
  'overflow',
  'queue-mode',
  'dead-letter-strategy',
  'queue-leader-locator',
  'queue-master-locator',
];
const NAMES = ['dead-letter-exchange', 'dead-letter-routing-key', 'alternate-exchange', 'delayed-type'];

/** What the value of a well-known setting stands for, or `undefined` for any other setting. */
function meaning(setting: string, value: JsonValue): JsonValue | undefined {
  if (isIntegerKey(setting) || INTEGERS.includes(setting)) return numberFrom(value) ?? value;
  if (setting === 'single-active-consumer') return booleanFrom(value) ?? value;
  // Some releases wrote this word into the queues of a vhost that had no default type.
  if (setting === 'queue-type' && value === 'undefined') return 'classic';
  if (WORDS.includes(setting)) return typeof value === 'string' ? value.trim().toLowerCase() : value;
  return NAMES.includes(setting) ? (textFrom(value) ?? value) : undefined;
}

/** Mends the case and the quotes of well-known settings, in a policy or among arguments. The rest is the user's own. */
export function tidySettings(table: JsonTable): JsonTable {
  const tidy = new Map<string, JsonValue>();
  for (const [key, value] of Object.entries(table)) {
    const tidyKey = key.trim().toLowerCase();
    const tidyValue = meaning(tidyKey.replace(/^x-/, ''), value);
    if (tidyValue === undefined) tidy.set(key, value);
    else if (tidy.has(tidyKey)) throw new InvalidSettingError(`'${tidyKey}' is given in two spellings; keep one`);
    else tidy.set(tidyKey, tidyValue);
  }
  return Object.fromEntries(tidy);
}
