import { CLIENT_SCHEMA, type OptionSchema, OptionSpec, optionKinds } from '#client';
import { squash } from './layer.js';
import { IGNORED_KEYS, PEM_KEYS, SPRING_KEYS, type SpringKey } from './spring-keys.js';

/** What a key under `spring.rabbitmq` does: it sets an option, or it is ignored for a reason. */
export type Meaning = OptionKey | { key: string; ignored: string };

export type OptionKey = SpringKey & { spec: OptionSpec };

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
  const put = (meaning: Meaning, key: string): void => void meanings.set(squash(key), { ...meaning, key });
  const spring: Meaning[] = [
    ...SPRING_KEYS.map((each) => ({ ...each, spec: OPTIONS.get(each.option) as OptionSpec })),
    ...Object.entries(IGNORED_KEYS).flatMap(([ignored, keys]) => keys.map((key) => ({ key, ignored }))),
  ];
  // A container's own key beats the one of Spring Boot 1, which often stays behind in a file after an upgrade.
  for (const meaning of spring.filter(({ key }) => key.includes('*'))) {
    const other = meaning.key.replace('*', type === 'simple' ? 'direct' : 'simple');
    put({ key: other, ignored: `listener.type is ${type}` }, other);
    put(meaning, meaning.key.replace('*', type));
  }
  for (const meaning of spring) if (meaning.key.includes('*')) put(meaning, meaning.key.replace('*.', ''));
  for (const [option, spec] of OPTIONS) {
    const key = keyOf(option);
    if (!spec.kind.codeOnly && !meanings.has(squash(key))) put({ key, option, spec }, key);
    // As in code, `breaker: true` stands for the group's switch.
    const group = key.replace(/\.enabled$/, '');
    if (group !== key) put({ key, option, spec }, group);
  }
  for (const meaning of spring) if (!meaning.key.includes('*')) put(meaning, meaning.key);
  const spec = new OptionSpec(optionKinds.text, undefined, 'A PEM file');
  for (const name of PEM_KEYS) put({ key: `ssl.${name}`, option: `pem.${name}`, spec }, `ssl.${name}`);
  put({ key: 'listener.type', ignored: '' }, 'listener.type');
  return meanings;
}
