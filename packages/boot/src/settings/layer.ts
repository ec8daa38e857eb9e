import type { PropertyValue } from '#context';
import { InvalidSettingError } from '../errors.js';

/** One setting as it was written. */
export interface Property {
  readonly key: string;
  readonly value: PropertyValue;
  /** Where it stands, for messages: `application.yml`, or `the environment`. */
  readonly origin: string;
}

/** The settings from one place. */
export interface Layer {
  readonly properties: readonly Property[];
  /** Whether its values may contain placeholders. */
  readonly expands: boolean;
  find(key: string): Property | undefined;
}

const MAX_DEPTH = 64;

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

export function environmentLayer(env: Readonly<Record<string, string | undefined>>): Layer {
  const properties = Object.entries(env).flatMap(([key, value]) =>
    value === undefined ? [] : [{ key, value, origin: 'the environment' }],
  );
  const exact = new Map(properties.map((property) => [property.key, property]));
  const loose = new Map(properties.map((property) => [squash(property.key), property]));
  return { properties, expands: false, find: (key) => exact.get(key) ?? loose.get(squash(key)) };
}

/** Gathers `list[0]`, `list[1]` into a list, and refuses a key that is given two values. */
export function pairsLayer(pairs: Iterable<readonly [string, PropertyValue]>, origin: string): Layer {
  const byKey = new Map<string, Property>();
  const lists = new Map<string, [number, string][]>();
  const add = (key: string, value: PropertyValue): void => {
    const known = byKey.get(relax(key));
    if (known && String(known.value) !== String(value))
      throw new InvalidSettingError(`In ${origin}, ${key} is set twice, to different values. Remove one.`);
    byKey.set(relax(key), { key, value, origin });
  };
  const items = new Map<string, Property>();
  for (const [key, value] of pairs) {
    const [, list, index] = /^(.+)\[(\d+)\]$/.exec(key) ?? [];
    if (list === undefined) {
      add(key, value);
      continue;
    }
    if (!lists.has(list)) lists.set(list, []);
    lists.get(list)?.push([Number(index), String(value)]);
    items.set(relax(key), { key, value, origin });
  }
  for (const [key, entries] of lists)
    add(
      key,
      entries.sort(([a], [b]) => a - b).map(([, item]) => item),
    );
  return {
    properties: [...byKey.values()],
    expands: true,
    find: (key) => byKey.get(relax(key)) ?? items.get(relax(key)),
  };
}

/** Turns nested objects and arrays into dotted keys with text values. */
export function* flatten(tree: unknown, origin: string, key = '', depth = 0): Generator<[string, PropertyValue]> {
  if (depth > MAX_DEPTH) throw new InvalidSettingError(`In ${origin}, settings nest more than ${MAX_DEPTH} deep.`);
  if (tree === undefined) return;
  if (Array.isArray(tree)) {
    if (tree.length === 0) yield [key, []];
    for (const [index, item] of tree.entries()) yield* flatten(item, origin, `${key}[${index}]`, depth + 1);
  } else if (typeof tree === 'object' && tree !== null) {
    for (const [name, value] of Object.entries(tree))
      yield* flatten(value, origin, key === '' ? name : `${key}.${name}`, depth + 1);
  } else {
    yield [key, String(tree ?? '')];
  }
}
