import { closest, distance } from 'fastest-levenshtein';
import { CLIENT_SCHEMA, type OptionSchema, OptionSpec, optionKinds } from '#client';
import { squash } from './layer.js';
import { IGNORED_KEYS, MISNOMERS, PEM_KEYS, SPRING_KEYS, type SpringKey } from './spring-keys.js';

/** What a key under `spring.rabbitmq` does: it sets an option, or it is ignored for a reason. */
export type Meaning = (SpringKey & { spec: OptionSpec }) | { key: string; ignored: string };

export type ContainerType = 'simple' | 'direct';

export function* optionsOf(schema: OptionSchema, prefix = ''): Generator<[string, OptionSpec]> {
  for (const [name, entry] of Object.entries(schema)) {
    if (entry instanceof OptionSpec) yield [prefix + name, entry];
    else yield* optionsOf(entry, `${prefix}${name}.`);
  }
}

export const EMBEDDED = new OptionSpec(
  optionKinds.flagOrObject,
  false,
  'Starts the bundled broker if no address is set',
);

/** Every option that `rabbitmq` takes, by its path. */
export const OPTIONS: ReadonlyMap<string, OptionSpec> = new Map([['embedded', EMBEDDED], ...optionsOf(CLIENT_SCHEMA)]);

export function keyOf(option: string): string {
  return option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

/** The keys under `spring.rabbitmq`, by their squashed spelling, in order of precedence. */
export function catalogue(type: ContainerType): Map<string, Meaning> {
  const meanings = new Map<string, Meaning>();
  const add = (meaning: Meaning): void => {
    const other = meaning.key.replace('*', type === 'simple' ? 'direct' : 'simple');
    meanings.set(squash(other), { key: other, ignored: `listener.type is ${type}` });
    const key = meaning.key.replace('*', type);
    meanings.set(squash(key), { ...meaning, key });
  };
  for (const [option, spec] of OPTIONS) if (!spec.kind.codeOnly) add({ key: keyOf(option), option, spec });
  for (const each of SPRING_KEYS) add({ ...each, spec: OPTIONS.get(each.option) as OptionSpec });
  for (const name of PEM_KEYS)
    add({ key: `ssl.${name}`, option: `pem.${name}`, spec: new OptionSpec(optionKinds.text, undefined, 'A PEM file') });
  for (const [ignored, keys] of Object.entries(IGNORED_KEYS)) for (const key of keys) add({ key, ignored });
  add({ key: 'listener.type', ignored: '' });
  return meanings;
}

/** The key that was probably meant, if one is near enough to call this a slip. */
export function correction(squashed: string, meanings: ReadonlyMap<string, Meaning>): string | undefined {
  if (Object.hasOwn(MISNOMERS, squashed)) return MISNOMERS[squashed];
  const nearest = closest(squashed, [...meanings.keys()]);
  const tolerance = squashed.length < 4 ? 1 : squashed.length < 16 ? 2 : 3;
  return distance(squashed, nearest) <= tolerance ? meanings.get(nearest)?.key : undefined;
}
