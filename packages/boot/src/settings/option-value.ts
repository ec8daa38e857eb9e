import { OptionSpec, optionKinds, readOption } from '#client';
import { NOTHING, type PropertyValue, unquote } from '#context';
import { InvalidSettingError } from '../errors.js';
import { isLocation } from './address.js';
import type { OptionKey } from './catalogue.js';
import { millisecondsIn } from './duration.js';
import { MAVEN_TOKEN } from './flaws.js';
import { type Property, siteOf, type Warn } from './layer.js';

/** Jasypt's, and Spring Cloud Config's. */
export const ENCRYPTED = /^(ENC\(.+\)$|\{cipher\})/;
const COMMENT_AS_VALUE = 'has a # in its value, and in a properties file only a whole line is a comment';

/** What a setting gives its option: `undefined` if it is empty, and `null` if it leaves the option alone. */
export function optionValue(property: Property, value: PropertyValue, meaning: OptionKey, warn: Warn): unknown {
  if (value === NOTHING) return undefined;
  const site = siteOf(property);
  const remark = (text: string): void => warn(`${site} ${text}.`);
  const cleaned = typeof value === 'string' ? unquote(value) : value.map(unquote);
  if (ENCRYPTED.test(String(cleaned)))
    throw new InvalidSettingError(
      `${site} is encrypted, and Springhare cannot decrypt it. Set the plain value in the environment.`,
    );
  // A password is the one value in which spaces and quotes may be meant.
  if (meaning.option === 'password' && typeof value === 'string') {
    const doubt = doubtAboutPassword(property, value);
    if (doubt) remark(doubt);
    return value;
  }
  if (cleaned.length === 0) return undefined;
  const isText = meaning.spec.kind === optionKinds.text;
  if (hasComment(property, /(^|\s)#/)) {
    if (!isText || isLocation(meaning.option)) throw new InvalidSettingError(`${site} ${COMMENT_AS_VALUE}.`);
    remark(COMMENT_AS_VALUE);
  }
  if (typeof cleaned !== 'string') return checked(meaning.spec, cleaned, site);
  // YAML 1.1, which Spring reads, may group digits: `60_000`.
  const text = !isText && /^\d[\d_]*$/.test(cleaned) ? cleaned.replaceAll('_', '') : cleaned;
  const adapted = meaning.adapt ? meaning.adapt(text, remark) : text;
  return adapted === undefined ? null : checked(meaning.spec, adapted, site);
}

function doubtAboutPassword(property: Property, password: string): string | undefined {
  const isYaml = /\.ya?ml$/i.test(property.origin);
  if (isYaml && property.value === '') return 'is empty. A password that starts with # needs quotes';
  // YAML has taken its own quotes off, so straight ones that remain are meant.
  if (unquote(password) !== password.trim() && !(isYaml && /^["']/.test(password)))
    return 'is in quotes, and they count as part of the password';
  if (hasComment(property, /\s#|^# /)) return COMMENT_AS_VALUE;
  if (password === property.value && MAVEN_TOKEN.test(password) && property.origin.includes('.'))
    return "counts as it is written, though it looks like an @token@ for Maven's filtering";
  return undefined;
}

function hasComment({ origin, value }: Property, mark: RegExp): boolean {
  return /\.properties$/i.test(origin) && mark.test(String(value));
}

function checked(spec: OptionSpec, value: PropertyValue, site: string): unknown {
  const { kind } = spec;
  const isDuration = kind.read('1s') === 1000;
  const read = kind.read(value) ?? (isDuration ? kind.read(millisecondsIn(String(value))) : undefined);
  if (read !== undefined) return read;
  // Only a short word is shown. Anything else may be a URL, or have the next line and its password folded into it.
  const isSecret = spec.secret || !/^[\w.,+-]{1,16}$/.test(String(value));
  try {
    return readOption(new OptionSpec(kind, undefined, '', isSecret), value, site);
  } catch (error) {
    throw new InvalidSettingError((error as Error).message);
  }
}
