import { ContextError, type PropertyLookup, type PropertyValue, resolvePlaceholders, splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import { flawOf } from './flaws.js';
import { type Layer, type Property, siteOf } from './layer.js';
import { randomValue } from './random.js';
import { hasDoubtfulPlaceholder, isPassword, passwordsIn } from './secrets.js';

export interface SettingsOptions {
  /** The folder with `application.yml` or `application.properties`, there or in `config/`. Default: the working directory. */
  directory?: string | URL;
  /** The active profiles; later ones win. Default: `spring.profiles.active`, or else `default`. */
  profiles?: string | readonly string[];
  /** The environment variables to read. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
}

const MAX_ITEMS = 100_000;

/** Every setting that the application can see, by key. */
export class Properties {
  private readonly resolved = new Map<Property, PropertyValue>();
  private readonly resolving: Property[] = [];

  /** `layers` has the strongest first. */
  constructor(readonly layers: readonly Layer[]) {}

  readonly lookup: PropertyLookup = (key) => {
    for (const layer of this.layers) {
      const property = layer.find(key);
      // `port: ${PORT:5672}` means the variable, although relaxed spelling makes it the key itself.
      if (property && !this.resolving.includes(property)) return this.valueOf(property, layer);
    }
    return randomValue(key);
  };

  /** For a setting that is nice to have, and no reason to fail. */
  lookupIfUsable(key: string): PropertyValue | undefined {
    try {
      return this.lookup(key);
    } catch {
      return undefined;
    }
  }

  /** Throws for a value that cannot be used, so that only one that is needed stops the start. */
  valueOf(property: Property, layer: Layer): PropertyValue {
    if (property.isAmbiguous)
      throw new InvalidSettingError(`${siteOf(property)} is set twice, to different values. Remove one.`);
    const known = layer.expands ? this.resolved.get(property) : property.value;
    if (known !== undefined) return known;
    this.resolving.push(property);
    try {
      const { value } = property;
      const resolved = typeof value === 'string' ? this.expand(value, property) : this.expandList(value, property);
      const flaw = flawOf(property, resolved);
      if (flaw) throw new InvalidSettingError(`${siteOf(property)} ${flaw}.`);
      this.resolved.set(property, resolved);
      return resolved;
    } finally {
      this.resolving.pop();
    }
  }

  list(key: string): string[] {
    return splitList(String(this.lookup(key) ?? ''));
  }

  private expandList(items: readonly string[], property: Property): string[] {
    let count = 0;
    return items.flatMap((item) => {
      const expanded = this.expand(item, property);
      count += typeof expanded === 'string' ? 1 : expanded.length;
      if (count > MAX_ITEMS) throw new InvalidSettingError(`${siteOf(property)} has more than ${MAX_ITEMS} items.`);
      return expanded;
    });
  }

  private expand(text: string, property: Property): PropertyValue {
    try {
      return resolvePlaceholders(text, this.lookup, siteOf(property), this.resolving.length);
    } catch (error) {
      const isPartOfPassword =
        isPassword(property.key) ||
        this.resolving.slice(0, -1).some(({ key, value }) => isPassword(key) || passwordsIn(String(value)).length > 0);
      const passwords = isPartOfPassword ? [text] : passwordsIn(text);
      if (!(error instanceof ContextError && passwords.some(hasDoubtfulPlaceholder))) throw error;
      throw new InvalidSettingError(
        `${siteOf(property)} has a placeholder that cannot be filled. Set it, or write '\\\${' for the characters themselves.`,
      );
    }
  }
}
