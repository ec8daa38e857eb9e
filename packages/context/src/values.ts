import { ContextError } from './errors.js';
import { type PropertyLookup, resolvePlaceholders } from './placeholders.js';

type Scalar = StringConstructor | NumberConstructor | BooleanConstructor | BigIntConstructor;

/** What a setting can be converted to. `Array` is a list of strings, and `[Number]` one of numbers. */
export type ValueType = Scalar | ArrayConstructor | readonly [Scalar];

/** A place that wants a setting. */
export interface SettingDependency {
  readonly site: string;
  readonly expression: string;
  /** As given to `@Value` or recorded by the compiler, so possibly no `ValueType` at all. */
  readonly type: unknown;
}

/** What `@Value` reads from. */
export interface SettingSource {
  properties?: PropertyLookup;
  /** The milliseconds in a text such as `5s`, for a place that wants a number. */
  readDuration?: (text: string) => number | undefined;
}

/** Spring's way to make a setting optional, as in `${key:#{null}}`. */
export const NOTHING = '#{null}';

const BOOLEANS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);

const PARSERS = new Map<unknown, (text: string) => unknown>([
  [Number, (text) => (text.trim() !== '' && !Number.isNaN(Number(text)) ? Number(text) : undefined)],
  [Boolean, (text) => BOOLEANS.get(text.trim().toLowerCase())],
  [BigInt, (text) => (/^\s*-?\d+\s*$/.test(text) ? BigInt(text) : undefined)],
]);

export function isValueType(type: unknown): boolean {
  return type === Array || type === String || Array.isArray(type) || PARSERS.has(type);
}

export function readSetting({ site, expression, type }: SettingDependency, source: SettingSource): unknown {
  if (expression.replaceAll(NOTHING, '').includes('#{'))
    throw new ContextError(
      'INVALID_SETTING',
      `${site} has an expression, ${expression}, and @Value takes only placeholders. Write '\${key:default}'.`,
    );
  const value = resolvePlaceholders(expression, (key) => source.properties?.(key), site);
  if (value === NOTHING) return undefined;
  const parse = (text: string, scalar: unknown): unknown => {
    if (scalar === String) return text;
    const bare = unquote(text);
    const parsed = PARSERS.get(scalar)?.(bare) ?? (scalar === Number ? source.readDuration?.(bare) : undefined);
    if (scalar === Number && /^[+-]?\d+$/.test(bare) && !Number.isSafeInteger(parsed))
      throw new ContextError(
        'INVALID_SETTING',
        `${site} wants a number, which cannot hold every digit of ${expression}. Take it as a BigInt or a String.`,
      );
    if (parsed !== undefined) return parsed;
    const wanted = (scalar as Scalar).name.toLowerCase();
    throw new ContextError('INVALID_SETTING', `${site} wants a ${wanted}, and ${expression} does not give one.`);
  };
  if (type === Array || Array.isArray(type)) {
    const items = typeof value === 'string' ? splitList(value) : value;
    return items.map((item) => parse(item, Array.isArray(type) ? type[0] : String));
  }
  if (isValueType(type)) return parse(String(value), type);
  if (typeof type === 'function' && type !== Object)
    throw new ContextError(
      'INVALID_COMPONENT',
      `${site} is a ${type.name}, and @Value gives only strings, numbers, booleans, bigints and arrays of them.`,
    );
  if (typeof value === 'string' && /^(-?\d+(\.\d+)?|true|false)$/i.test(value.trim()))
    throw new ContextError(
      'MISSING_METADATA',
      `${site} has no recorded type, and ${expression} could be text or not. ` +
        `Say which: @Value('${expression}', ${/\d/.test(value) ? 'Number' : 'Boolean'}) or @Value('${expression}', String).`,
    );
  return value;
}

/** The items of a comma-separated list. */
export function splitList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

/** Without the spaces and the straight or curly quotes around it. */
export function unquote(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$|^[“‘](.*)[”’]$/, '$2$3');
}
