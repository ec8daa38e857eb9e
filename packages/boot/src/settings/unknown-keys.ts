import { closest, distance } from 'fastest-levenshtein';
import { optionKinds } from '#client';
import { InvalidSettingError } from '../errors.js';
import { isLocation, LOCATIONS } from './address.js';
import { catalogue, type Meaning } from './catalogue.js';
import { type Layer, type Property, relax, siteOf, squash, type Warn } from './layer.js';
import { keysNamedInCode, keysNamedInSettings } from './named-keys.js';
import { MISNOMERS } from './spring-keys.js';

type Meanings = ReadonlyMap<string, Meaning>;

export const ROOT = 'spring.rabbitmq.';

/** No known key is longer, and some comparisons take quadratic time. */
const LONGEST_KEY = 64;

/** Tells a slip, which stops the start, from a key of the application's own, which gets a warning at most. */
export class UnknownKeys {
  private readonly referenced: ReadonlySet<string>;
  private readonly injected: ReadonlySet<string>;

  constructor(
    layers: readonly Layer[],
    components: readonly object[],
    private readonly warn: Warn,
  ) {
    this.referenced = keysNamedInSettings(layers);
    this.injected = keysNamedInCode(components);
  }

  /** For a key that starts with `prefix`, and is not among `meanings`. */
  checkInside(property: Property, layer: Layer, prefix: string, meanings: Meanings): void {
    const squashed = squash(property.key).slice(squash(prefix).length);
    if (this.referenced.has(squash(property.key))) return;
    const isGroup = [...meanings.values()].some(({ key }) => groupsOf(key).includes(squashed));
    if (isGroup && property.value.length === 0) return;
    if (isGroup && /^[\w.-]+[:=：]/.test(String(property.value))) throw notAMapping(property);
    refuseLostValue(property, prefix, meanings);
    const meant = correction(squashed, meanings);
    if (meant) this.reportSlip(property, layer, prefix, meant);
    else if (!this.injected.has(squash(property.key)))
      this.warn(`${siteOf(property)} has no effect: Springhare has no such option.`);
  }

  /** For a key that is not under `spring.rabbitmq`, and may have been meant to be. */
  checkOutside(property: Property, layer: Layer): void {
    const { key, value } = property;
    const isGroup = relax(key) === 'spring.rabbitmq' || (layer.expands && relax(key) === 'spring');
    if (isGroup && value.length > 0) throw notAMapping(property);
    // People also put // or ; before a line to turn it off.
    if (!/^[a-z]/i.test(key) || this.referenced.has(squash(key))) return;
    const [first = '', second = '', ...rest] = key.includes('.') ? relax(key).split('.') : key.toLowerCase().split('_');
    const start = `${first}.${second}.`;
    if (start.length > ROOT.length + 2 || distance(start, ROOT) > 2) return;
    const meaning = catalogue('simple').get(rest.join(''));
    if (meaning) this.reportSlip(property, layer, ROOT, meaning);
  }

  /** A slip does no harm if the right key would do nothing or stands beside it, and may be none if `@Value` reads it. */
  private reportSlip(property: Property, layer: Layer, prefix: string, meant: Meaning): void {
    const right = prefix + meant.key;
    const advice = `Did you mean ${property.key.includes('.') ? right : variableOf(right)}?`;
    const isInjected = this.injected.has(squash(property.key));
    const keys = 'option' in meant && isLocation(meant.option) ? LOCATIONS : [meant.key];
    const isHarmless = ('ignored' in meant && meant.ignored !== '') || keys.some((key) => layer.find(prefix + key));
    if (!isHarmless && !isInjected) throw new InvalidSettingError(`${siteOf(property)} is not a setting. ${advice}`);
    this.warn(
      `${siteOf(property)} ${isInjected ? 'reaches only @Value' : 'has no effect'}: it is not a setting. ${advice}`,
    );
  }
}

export function variableOf(key: string): string {
  return key.toUpperCase().replace(/[.-]/g, '_');
}

/** `a` and `ab`, for `a.b.c`. */
function groupsOf(key: string): string[] {
  return [...key.matchAll(/\./g)].map(({ index }) => squash(key.slice(0, index)));
}

function notAMapping(property: Property): InvalidSettingError {
  return new InvalidSettingError(`${siteOf(property)} must hold \`key: value\` lines, with a space after each colon.`);
}

/** Finds a value that has become part of its key. It may be a password, and is not shown. */
function refuseLostValue({ key, value, origin }: Property, prefix: string, meanings: Meanings): void {
  const [, path = '', rest = ''] = /^([a-z\d.]*)(.*)$/s.exec(relax(key).slice(relax(prefix).length)) ?? [];
  const refuse = (meaning: Meaning, problem: string): never => {
    throw new InvalidSettingError(`In ${origin}, ${prefix}${meaning.key} ${problem}.`);
  };
  // `password: {abc}` and `host: {{ name }}` are mappings to YAML.
  const outer = groupsOf(path.slice(0, LONGEST_KEY))
    .map((group) => meanings.get(group))
    .find((meaning) => meaning && 'spec' in meaning);
  if (outer && 'spec' in outer && outer.spec.kind !== optionKinds.flagOrObject) {
    const isInBraces = value.length === 0 && /\.ya?ml$/i.test(origin);
    if (outer.spec.secret || isInBraces) refuse(outer, 'must be text. Put it in quotes');
  }
  const runOn = meanings.get(rest ? squash(path) : path.startsWith('password') ? 'password' : '');
  if (runOn && 'spec' in runOn && (value.length === 0 || /^[：＝]/.test(rest)))
    refuse(runOn, 'has no = or : before its value');
}

/** The key that was probably meant, if one is near enough to call this a slip. */
function correction(squashed: string, meanings: Meanings): Meaning | undefined {
  if (Object.hasOwn(MISNOMERS, squashed)) return meanings.get(squash(MISNOMERS[squashed] ?? ''));
  // `host2` is the application's second broker.
  if (/\d$/.test(squashed) || squashed.length > LONGEST_KEY) return undefined;
  const swapped = [...squashed].map((_, at) => squashed.replace(new RegExp(`^(.{${at}})(.)(.)`), '$1$3$2'));
  const nearest = swapped.find((each) => meanings.has(each)) ?? closest(squashed, [...meanings.keys()]);
  const tolerance = squashed.length < 6 ? 1 : squashed.length < 16 ? 2 : 3;
  return swapped.includes(nearest) || distance(squashed, nearest) <= tolerance ? meanings.get(nearest) : undefined;
}
