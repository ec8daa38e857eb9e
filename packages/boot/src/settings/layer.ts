import type { PropertyValue } from '#context';
import { InvalidSettingError } from '../errors.js';
import { shownKey } from './secrets.js';

/** One setting as it was written. */
export interface Property {
  readonly key: string;
  readonly value: PropertyValue;
  /** Where it stands, for messages: `application.yml`, or `the environment`. */
  readonly origin: string;
  /** Whether another spelling of the key has another value in the same place. */
  readonly isAmbiguous?: boolean;
}

/** The settings from one place. */
export interface Layer {
  readonly properties: readonly Property[];
  /** Whether its values may contain placeholders. */
  readonly expands: boolean;
  /** Warnings about how it is written. */
  readonly notices: readonly string[];
  find(key: string): Property | undefined;
}

export type Warn = (notice: string) => void;

export type Pair = readonly [key: string, value: PropertyValue];

export const MAX_DEPTH = 64;

/** What decoding leaves in the place of bytes that are not UTF-8. */
export const UNDECODED = '\ufffd';

/** What an editor or `native2ascii` makes of a byte-order mark that it takes for text. */
const DAMAGED_MARK = /^(?:ï»¿|\ufeff|\\ufeff)+[a-z]/i;

/** Makes `virtual-host`, `virtual_host` and `virtualHost` one key. */
export function relax(key: string): string {
  return key
    .toLowerCase()
    .replace(/[-_\]]/g, '')
    .replaceAll('[', '.');
}

/** Environment variables cannot tell a dot from a dash, so their names compare without either. */
export function squash(key: string): string {
  return relax(key).replaceAll('.', '');
}

/** How a message begins. */
export function siteOf({ key, value, origin }: Property): string {
  return `In ${origin}, ${shownKey(key, value.length > 0)}`;
}

/** Gathers `list[0]`, `list[1]` into a list. Of a key that is repeated, the last value counts, as in Java. */
export function pairsLayer(pairs: Iterable<Pair>, origin: string): Layer {
  const byKey = new Map<string, Property>();
  const bySpelling = new Map<string, Property>();
  const notices = new Set<string>();
  const add = (into: Map<string, Property>, key: string, value: PropertyValue): void => {
    const known = into.get(relax(key));
    const differs = known !== undefined && String(known.value) !== String(value);
    const property = { key, value, origin, isAmbiguous: known?.isAmbiguous || (differs && known.key !== key) };
    if (differs && !property.isAmbiguous) notices.add(`${siteOf(property)} is set twice, and the last value counts.`);
    into.set(relax(key), property);
    bySpelling.set(key, { key, value, origin });
  };
  const items = new Map<string, Property>();
  const lists = new Map<string, Map<number, string>>();
  for (const [key, value] of pairs) {
    const [, list, index] = /^(.+)\[(\d+)\]$/.exec(key) ?? [];
    add(list === undefined ? byKey : items, key, value);
    if (list !== undefined) lists.set(list, (lists.get(list) ?? new Map()).set(Number(index), String(value)));
  }
  for (const [key, list] of lists) add(byKey, key, inOrder(list));
  const properties = [...byKey.values()];
  for (const property of properties) {
    if (property.key.includes(UNDECODED))
      notices.add(`${siteOf(property)} has bytes in its key that are not UTF-8. Save the file as UTF-8.`);
    if (DAMAGED_MARK.test(property.key))
      notices.add(
        `In ${origin}, a key has no effect: it starts with a damaged byte-order mark. Delete ï»¿ or \\ufeff.`,
      );
  }
  return {
    properties,
    expands: true,
    notices: [...notices],
    find(key: string): Property | undefined {
      const found = byKey.get(relax(key)) ?? items.get(relax(key));
      return found?.isAmbiguous ? (bySpelling.get(key) ?? found) : found;
    },
  };
}

export function inOrder(items: ReadonlyMap<number, string>): string[] {
  return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** Turns nested objects and arrays into dotted keys with text values. */
export function* flatten(tree: unknown, origin: string, key = '', depth = 0): Generator<Pair> {
  if (depth > MAX_DEPTH) throw new InvalidSettingError(`In ${origin}, settings nest more than ${MAX_DEPTH} deep.`);
  if (tree === undefined) return;
  if (Array.isArray(tree)) {
    if (tree.length === 0) yield [key, []];
    for (const [index, item] of tree.entries()) yield* flatten(item, origin, `${key}[${index}]`, depth + 1);
  } else if (typeof tree === 'object' && tree !== null) {
    for (const [name, value] of Object.entries(tree))
      yield* flatten(value, origin, key === '' || name.startsWith('[') ? key + name : `${key}.${name}`, depth + 1);
  } else {
    yield [key, String(tree ?? '')];
  }
}
