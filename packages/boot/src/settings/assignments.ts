import { distance } from 'fastest-levenshtein';
import { type OptionSpec, readOption } from '#client';
import { InvalidSettingError } from '../errors.js';
import { type ContainerType, catalogue, correction, type Meaning } from './catalogue.js';
import { fromIsoDuration } from './duration.js';
import { type Layer, type Property, relax, squash } from './layer.js';
import type { Properties } from './properties.js';

/** A setting that gives an option a value. It is read only if nothing overrides it. */
export interface Assignment {
  /** Under `spring.rabbitmq`, as the catalogue spells it. */
  readonly key: string;
  readonly option: string;
  readonly site: string;
  /** `undefined` for an empty value, and `null` for one that is set and leaves the option alone. */
  read(): unknown;
}

const ROOT = 'spring.rabbitmq.';
const NAMED = `${ROOT}connections.`;
const UNREAD_FILE_KEYS = /^springconfig(import|name|location|additionallocation)$/;

/** Sorts the settings under `spring.rabbitmq` by connection and layer, and reports those that set nothing. */
export class Assignments {
  readonly notices: string[] = [];

  constructor(
    private readonly properties: Properties,
    private readonly connectionNames: readonly string[],
  ) {
    for (const layer of properties.layers) for (const property of layer.properties) this.checkPrefix(property);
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
      const found = new Map<string, Property>(url ? [['url', url]] : []);
      for (const property of own) {
        const squashed = squash(property.key).slice(squash(prefix).length);
        if (meanings.has(squashed)) found.set(squashed, property);
        else this.unknown(property, prefix, squashed, meanings);
      }
      return [...meanings].flatMap(([squashed, meaning]) => {
        const property = found.get(squashed);
        return property ? this.assign(property, layer, meaning) : [];
      });
    });
  }

  private prefixOf({ key }: Property): string | undefined {
    const starts = (prefix: string): boolean =>
      key.includes('.') ? relax(key).startsWith(relax(prefix)) : key.toUpperCase().startsWith(variableOf(prefix));
    const named = this.connectionNames.map((name) => `${NAMED}${name}.`).sort((a, b) => b.length - a.length);
    return [...named, ROOT].find(starts);
  }

  private containerType(prefix: string): ContainerType {
    return /^\s*direct\s*$/i.test(String(this.properties.lookup(`${prefix}listener.type`))) ? 'direct' : 'simple';
  }

  private assign(property: Property, layer: Layer, meaning: Meaning): Assignment[] {
    const site = siteOf(property);
    if ('ignored' in meaning) {
      if (meaning.ignored) this.notices.push(`${site} has no effect: ${meaning.ignored}.`);
      return [];
    }
    if (meaning.notice) this.notices.push(`${site} ${meaning.notice}.`);
    const read = (): unknown => {
      const value = this.properties.valueOf(property, layer);
      // A password is the one value in which spaces and quotes may be meant.
      if (meaning.option === 'password' && typeof value === 'string') {
        if (!/\.ya?ml$/i.test(property.origin) && unquote(value) !== value.trim())
          this.notices.push(`${site} is in quotes, and they count as part of the password.`);
        return value;
      }
      const cleaned = typeof value === 'string' ? unquote(value) : value.map(unquote);
      if (cleaned.length === 0) return undefined;
      const adapted = meaning.adapt ? meaning.adapt(String(cleaned)) : cleaned;
      return adapted === undefined ? null : readValue(meaning.spec, adapted, site);
    };
    return [{ key: meaning.key, option: meaning.option, site, read }];
  }

  private unknown(property: Property, prefix: string, squashed: string, meanings: Map<string, Meaning>): void {
    const { key, value } = property;
    const isEmptyGroup = value.length === 0 && [...meanings.keys()].some((known) => known.startsWith(squashed));
    if (isEmptyGroup) return;
    if (squashed.startsWith('connections'))
      throw new InvalidSettingError(
        `${siteOf(property)} is for a connection that the application does not have. ` +
          `It has: ${this.connectionNames.join(', ') || 'only the default one'}. Name it in \`connections\`.`,
      );
    const [first = '', ...inside] = relax(key).slice(relax(prefix).length).split('.');
    const parent = meanings.get(first);
    // `password: {abc}` is a mapping to YAML, and its key must not be shown.
    if (inside.length > 0 && parent && 'spec' in parent && parent.spec.secret && parent.option !== 'tls')
      throw new InvalidSettingError(`In ${property.origin}, ${prefix}${parent.key} must be text. Put it in quotes.`);
    if (squashed.startsWith('password') && value.length === 0)
      throw new InvalidSettingError(`In ${property.origin}, ${prefix}password has no = or : before its value.`);
    const meant = correction(squashed, meanings);
    if (meant) throw misspelt(property, prefix + meant);
    this.notices.push(`${siteOf(property)} has no effect: Springhare has no such option.`);
  }

  private checkPrefix(property: Property): void {
    const { key, value } = property;
    if (UNREAD_FILE_KEYS.test(squash(key)))
      this.notices.push(
        `${siteOf(property)} has no effect: only the application files in settings.directory are read.`,
      );
    if (relax(key) === 'spring.rabbitmq' && value.length > 0)
      throw new InvalidSettingError(
        `${siteOf(property)} must hold \`key: value\` lines, with a space after each colon.`,
      );
    if (this.prefixOf(property)) return;
    const [first = '', second = '', ...rest] = key.includes('.') ? relax(key).split('.') : key.toLowerCase().split('_');
    if (distance(`${first}.${second}.`, ROOT) > 2) return;
    const meaning = catalogue('simple').get(rest.join(''));
    if (meaning) throw misspelt(property, ROOT + meaning.key);
  }
}

function readValue(spec: OptionSpec, value: string | readonly string[], site: string): unknown {
  const seconds = spec.kind.read(value) === undefined ? fromIsoDuration(String(value)) : undefined;
  try {
    return readOption(spec, seconds ?? value, site);
  } catch (error) {
    throw new InvalidSettingError((error as Error).message);
  }
}

function unquote(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/, '$2');
}

function siteOf({ key, origin }: Property): string {
  return `In ${origin}, ${key}`;
}

function variableOf(key: string): string {
  return key.toUpperCase().replace(/[.-]/g, '_');
}

function misspelt(property: Property, meant: string): InvalidSettingError {
  const spelling = property.key.includes('.') ? meant : variableOf(meant);
  return new InvalidSettingError(`${siteOf(property)} is not a setting. Did you mean ${spelling}?`);
}
