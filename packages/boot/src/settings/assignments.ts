import { unquote } from '#context';
import { InvalidSettingError } from '../errors.js';
import { type ContainerType, catalogue, type Meaning } from './catalogue.js';
import { type Layer, type Property, relax, siteOf, squash, type Warn } from './layer.js';
import { optionValue } from './option-value.js';
import type { Properties } from './properties.js';
import { ROOT, UnknownKeys, variableOf } from './unknown-keys.js';

/** A setting that gives an option a value. It is read only if nothing overrides it. */
export interface Assignment {
  /** Under `spring.rabbitmq`, as the catalogue spells it, without the container type. */
  readonly key: string;
  /** The key as the user wrote it. */
  readonly written: string;
  readonly option: string;
  readonly site: string;
  /** `undefined` for an empty value, and `null` for one that is set and leaves the option alone. */
  read(warn: Warn): unknown;
  /** For a value that is not needed: like `read`, but it neither warns nor throws. */
  peek(): unknown;
}

const NAMED = `${ROOT}connections.`;

/** Sorts the settings under `spring.rabbitmq` by connection and layer, and reports those that set nothing. */
export class Assignments {
  private readonly unknownKeys: UnknownKeys;
  /** The longest first. */
  private readonly prefixes: readonly string[];

  constructor(
    private readonly properties: Properties,
    private readonly connectionNames: readonly string[],
    components: readonly object[],
    private readonly warn: Warn,
  ) {
    this.unknownKeys = new UnknownKeys(properties.layers, components, warn);
    this.prefixes = [...connectionNames.map((name) => `${NAMED}${name}.`).sort((a, b) => b.length - a.length), ROOT];
    for (const layer of properties.layers)
      for (const property of layer.properties)
        if (!this.prefixOf(property)) this.unknownKeys.checkOutside(property, layer);
  }

  /** For the connection of that name, or the default one. The strongest layer comes first. */
  of(connection?: string): Assignment[][] {
    const prefix = connection === undefined ? ROOT : `${NAMED}${connection}.`;
    let meanings: Map<string, Meaning> | undefined;
    return this.properties.layers.map((layer) => {
      const own = layer.properties.filter((property) => this.prefixOf(property) === prefix);
      const url = connection === undefined && !layer.expands ? layer.find('RABBITMQ_URL') : undefined;
      if (own.length === 0 && !url) return [];
      meanings ??= catalogue(this.containerType(prefix));
      const found = new Map<string, Property[]>(url ? [['url', [url]]] : []);
      for (const property of own) {
        const squashed = squash(property.key).slice(squash(prefix).length);
        if (meanings.has(squashed)) found.set(squashed, [property, ...(found.get(squashed) ?? [])]);
        else if (isUnder(property, NAMED) && prefix === ROOT) throw this.unknownConnection(property);
        else if (squashed !== 'connections' || property.value.length > 0)
          this.unknownKeys.checkInside(property, layer, prefix, meanings);
      }
      return [...meanings].flatMap(([squashed, meaning]) =>
        (found.get(squashed) ?? []).flatMap((property) => this.assign(property, layer, meaning)),
      );
    });
  }

  private prefixOf(property: Property): string | undefined {
    return this.prefixes.find((prefix) => isUnder(property, prefix));
  }

  private containerType(prefix: string): ContainerType {
    const key = `${prefix}listener.type`;
    const type = unquote(String(this.properties.lookup(key) ?? '')).toLowerCase();
    if (type === 'stream') this.warn(`${key} has no effect: streams are not supported, so listener.simple applies.`);
    else if (!['', 'simple', 'direct'].includes(type))
      throw new InvalidSettingError(`${key} must be one of simple, direct, stream.`);
    return type === 'direct' ? 'direct' : 'simple';
  }

  private assign(property: Property, layer: Layer, meaning: Meaning): Assignment[] {
    const site = siteOf(property);
    if ('ignored' in meaning) {
      if (meaning.ignored) this.warn(`${site} has no effect: ${meaning.ignored}.`);
      return [];
    }
    const read = (warn: Warn): unknown =>
      optionValue(property, this.properties.valueOf(property, layer), meaning, warn);
    const peek = (): unknown => {
      try {
        return read(() => {});
      } catch {
        return property.value;
      }
    };
    const key = meaning.key.replace(/^listener\.(simple|direct)/, 'listener');
    return [{ key, written: property.key, option: meaning.option, site, read, peek }];
  }

  private unknownConnection(property: Property): InvalidSettingError {
    return new InvalidSettingError(
      `${siteOf(property)} is for a connection that the application does not have. ` +
        `It has: ${this.connectionNames.join(', ') || 'only the default one'}. Name it in \`connections\`.`,
    );
  }
}

function isUnder({ key }: Property, prefix: string): boolean {
  return key.includes('.') ? relax(key).startsWith(relax(prefix)) : key.toUpperCase().startsWith(variableOf(prefix));
}
