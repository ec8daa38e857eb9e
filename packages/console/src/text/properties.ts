import { keySpelling, PROPERTY_NAMES, propertyKeyOf } from '#conventions';
import type { Fields } from './fields.js';
import { fieldValue } from './format.js';

const KEYS = PROPERTY_NAMES.filter((name) => name !== 'headers').map(propertyKeyOf);
const NUMBERS = ['delivery_mode', 'priority', 'timestamp'];

/** The broker would drop a property that it does not know, without a word. */
export function readProperties(given: Fields): Fields {
  for (const key of Object.keys(given).filter((each) => !KEYS.includes(each))) {
    const meant = KEYS.find((known) => keySpelling(known) === keySpelling(key));
    const cure = meant ? `Write it as ${meant}.` : `Put it among the headers, or use one of ${KEYS.join(', ')}.`;
    throw new Error(`Properties: there is no property ${key}. ${cure}`);
  }
  return Object.fromEntries(
    Object.entries(given).map(([key, value]) => [key, NUMBERS.includes(key) ? value : fieldValue(value)]),
  );
}
