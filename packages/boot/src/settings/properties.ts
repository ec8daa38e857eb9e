import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type PropertyLookup, type PropertyValue, resolvePlaceholders, splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import { namesIn, readDocuments } from './files.js';
import { environmentLayer, flatten, type Layer, type Property, pairsLayer } from './layer.js';

export interface SettingsOptions {
  /** The folder with `application.yml` or `application.properties`, there or in `config/`. Default: the working directory. */
  directory?: string | URL;
  /** The active profiles; later ones win. Default: `spring.profiles.active`, or else `default`. */
  profiles?: string | readonly string[];
  /** Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
}

/** Every setting that the application can see, by key. */
export class Properties {
  private readonly resolved = new Map<Property, PropertyValue>();
  private readonly resolving: Property[] = [];

  /** `layers` has the strongest first. */
  constructor(
    readonly layers: readonly Layer[],
    readonly profiles: readonly string[] = [],
  ) {}

  readonly lookup: PropertyLookup = (key) => {
    for (const layer of this.layers) {
      const property = layer.find(key);
      // `port: ${PORT:5672}` means the variable, although relaxed spelling makes it the key itself.
      if (property && !this.resolving.includes(property)) return this.valueOf(property, layer);
    }
    return undefined;
  };

  valueOf(property: Property, layer: Layer): PropertyValue {
    const { key, value, origin } = property;
    const known = layer.expands ? this.resolved.get(property) : value;
    if (known !== undefined) return known;
    const expand = (text: string): PropertyValue =>
      resolvePlaceholders(text, this.lookup, `In ${origin}, ${key}`, this.resolving.length);
    this.resolving.push(property);
    try {
      const resolved = typeof value === 'string' ? expand(value) : value.flatMap(expand);
      this.resolved.set(property, resolved);
      return resolved;
    } finally {
      this.resolving.pop();
    }
  }

  list(key: string): string[] {
    return splitList(String(this.lookup(key) ?? ''));
  }
}

export function directoryOf({ directory = '.' }: SettingsOptions): string {
  return directory instanceof URL ? fileURLToPath(directory) : directory;
}

/** Layers the given properties over the environment, and that over the files. With `false`, reads neither. */
export async function loadProperties(given: object = {}, options: SettingsOptions | false = {}): Promise<Properties> {
  const code = pairsLayer(flatten(given, '`properties`'), '`properties`');
  if (options === false) return new Properties([code]);
  const { env = process.env, profiles: chosen } = options;
  const directory = directoryOf(options);
  if (!existsSync(directory))
    throw new InvalidSettingError(`settings.directory is ${resolve(directory)}, which does not exist.`);
  const above = [code, environmentLayer(env)];
  const common = await readFiles(directory, 'application');
  const unconditional = common.filter((document) => conditionOf(document) === undefined);
  const profiles = activeProfiles(
    new Properties([...above, ...unconditional.toReversed()]),
    chosen === undefined ? undefined : splitList(String(chosen)),
  );
  const documents = [...common];
  for (const profile of profiles) documents.push(...(await readFiles(directory, `application-${profile}`)));
  const active = documents.filter((document) => isActive(conditionOf(document), profiles));
  return new Properties([...above, ...active.reverse()], profiles);
}

/** Weakest first, in Spring Boot's order. */
async function readFiles(directory: string, base: string): Promise<Layer[]> {
  const documents: Layer[] = [];
  for (const folder of ['', 'config']) {
    const present = namesIn(join(directory, folder));
    for (const extension of ['yaml', 'yml', 'properties']) {
      // In any case, so that what is found on Windows and macOS is found on Linux too.
      const wanted = `${base}.${extension}`.toLowerCase();
      for (const name of present.filter((each) => each.toLowerCase() === wanted))
        documents.push(...(await readDocuments(join(directory, folder, name), join(folder, name))));
    }
  }
  return documents;
}

function activeProfiles(properties: Properties, given?: readonly string[]): string[] {
  const choices = [given ?? properties.list('spring.profiles.active'), properties.list('spring.profiles.default')];
  const chosen = choices.find((choice) => choice.length > 0) ?? ['default'];
  const profiles = new Set<string>();
  const activate = (profile: string): void => {
    if (profiles.has(profile)) return;
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_.+@-]*$/u.test(profile))
      throw new InvalidSettingError(`${JSON.stringify(profile)} is no profile name. Use letters, digits, - and _.`);
    profiles.add(profile);
    for (const member of properties.list(`spring.profiles.group.${profile}`)) activate(member);
  };
  for (const profile of [...properties.list('spring.profiles.include'), ...chosen]) activate(profile);
  return [...profiles];
}

function conditionOf(document: Layer): Property | undefined {
  const condition = document.find('spring.config.activate.on-profile') ?? document.find('spring.profiles');
  return condition?.value.length ? condition : undefined;
}

function isActive(condition: Property | undefined, profiles: readonly string[]): boolean {
  if (!condition) return true;
  const expression = String(condition.value);
  if (/[()]/.test(expression))
    throw new InvalidSettingError(
      `In ${condition.origin}, ${condition.key} has parentheses. Write it with !, & and | alone; & binds tighter.`,
    );
  const holds = (term: string): boolean => term.includes('!') !== profiles.includes(term.replace('!', '').trim());
  return expression.split(/[,|]/).some((alternative) => alternative.split('&').every(holds));
}
