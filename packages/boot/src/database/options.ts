import { OptionSpec, optionKinds, readOption, refuseUnknownKeys } from '#client';
import { unquote } from '#context';
import { DEFAULT_SCHEMA, longDuration, type PgPool, quotedSchema } from '#database';
import { InvalidSettingError } from '../errors.js';
import { keyOf } from '../settings/catalogue.js';
import { siteOf, squash } from '../settings/layer.js';
import { ENCRYPTED } from '../settings/option-value.js';
import type { Properties } from '../settings/properties.js';

export interface DatabaseOptions {
  /** As in `postgres://user:password@host/name`. Default: `DATABASE_URL`, or the settings files'. */
  url?: string;
  /** A `Pool` of pg that you have made, in place of `url`. It is yours to end. Default: none. */
  pool?: PgPool;
  /**
   * Runs PGlite in this process, if no address is set here, in the environment or in a file. Without a `dataDir` it is
   * refused under `NODE_ENV=production`. Default: false.
   */
  embedded?:
    | boolean
    | {
        /** The folder in which PGlite keeps its data. Default: none, so that the data is in memory. */
        dataDir?: string;
      };
  /** Where Springhare keeps its tables. Services that share a database need one each. Default: `springhare`. */
  schema?: string;
  /** The most connections to `url`. Default: 20. */
  poolSize?: number;
  /** Whether missing tables are created. Default: true. */
  createTables?: boolean;
  /** Milliseconds for which the inbox knows a message, and a completed saga is kept. Default: 7 days. */
  retention?: number | string;
}

export interface DatabaseSettings {
  /** `schema`, as SQL takes it. */
  readonly schema: string;
  readonly poolSize: number;
  readonly createTables: boolean;
  readonly retention: number;
}

export type DatabaseSource = { pool: PgPool } | { url: string } | { dataDir: string | undefined };

const { flag, flagOrObject, integer, objectWith, text } = optionKinds;
const PREFIX = 'springhare.database.';
/** A bare 7 is more likely days than milliseconds, and would turn the inbox off. */
const retention: optionKinds.OptionKind = {
  expected: 'a second or more, in milliseconds or like "7d"',
  read: (value: unknown): unknown => (Number(longDuration.read(value)) >= 1000 ? longDuration.read(value) : undefined),
};
const SPECS = {
  schema: new OptionSpec(text, DEFAULT_SCHEMA, "The schema of Springhare's tables"),
  poolSize: new OptionSpec(integer(1), 20, 'The most connections'),
  createTables: new OptionSpec(flag, true, 'Whether missing tables are created'),
  retention: new OptionSpec(retention, 7 * 86_400_000, 'How long the inbox knows a message'),
  embedded: new OptionSpec(flagOrObject, false, 'Runs PGlite if no address is set'),
};
const POOL = new OptionSpec(objectWith('connect'), undefined, "pg's Pool", true);
const URL_KEYS = [`${PREFIX}url`, 'database.url', 'spring.datasource.url'];

export function checkedOptions(given: true | DatabaseOptions): DatabaseOptions {
  if (given === true) return {};
  if (typeof given !== 'object') throw new InvalidSettingError('database must be an object, as in { url }.');
  refuseUnknownKeys(given, ['url', 'pool', ...Object.keys(SPECS)], 'database.');
  return given;
}

/** The code wins, then the environment, then the files. */
function read(name: keyof typeof SPECS, code: DatabaseOptions, properties: Properties): unknown {
  const spec = SPECS[name];
  if (code[name] !== undefined) return readOption(spec, code[name], `database.${name}`);
  const key = PREFIX + keyOf(name);
  return readOption(spec, properties.lookup(key) || spec.defaultValue, key);
}

/** A misspelt `schema` would have two services relay each other's messages. */
function refuseUnknownSettings({ layers }: Properties): void {
  const known = ['url', 'username', 'password', ...Object.keys(SPECS).map(keyOf)];
  for (const property of layers.flatMap((layer) => layer.properties)) {
    const key = squash(property.key);
    if (!key.startsWith(squash(PREFIX)) || known.some((name) => key === squash(PREFIX + name))) continue;
    throw new InvalidSettingError(
      `${siteOf(property)} is not a setting. Under ${PREFIX.slice(0, -1)} there are: ${known.join(', ')}.`,
    );
  }
}

export function settingsOf(code: DatabaseOptions, properties: Properties): DatabaseSettings {
  refuseUnknownSettings(properties);
  return {
    schema: quotedSchema(read('schema', code, properties)),
    poolSize: read('poolSize', code, properties) as number,
    createTables: read('createTables', code, properties) as boolean,
    retention: read('retention', code, properties) as number,
  };
}

/** Takes JDBC's form too, and quotes that an env file has left. No error repeats the address, which may hold a password. */
export function postgresUrl(given: unknown, site: string): string {
  const text = typeof given === 'string' ? unquote(given.trim()) : '';
  // pg takes any `ssl` for true.
  const url = text.replace(/^jdbc:/i, '').replace(/(?<=[?&])ssl=false(?=&|$)/i, 'sslmode=disable');
  const refuse = (cure: string): never => {
    throw new InvalidSettingError(`${site} must be an address like postgres://user:password@host:5432/name. ${cure}`);
  };
  if (!/^postgres(ql)?:\/\//i.test(url)) refuse('It has another scheme, or none.');
  // A socket's address has a login and no host, which `URL` does not allow.
  if (URL.canParse(url.replace('@/', '@socket/'))) return url;
  return refuse('Name one host, and write characters such as / # ? in the password with percent signs.');
}

/** Spring keeps the login beside the address. */
function withLogin(url: string, properties: Properties, prefix: string): string {
  const given = Object.entries({ user: 'username', password: 'password' }).flatMap(([name, key]) => {
    const value = String(properties.lookup(prefix + key) ?? '');
    if (ENCRYPTED.test(value))
      throw new InvalidSettingError(
        `${prefix}${key} is encrypted, and nothing decrypts it here. Set it in the environment.`,
      );
    return value ? `${name}=${encodeURIComponent(value)}` : [];
  });
  return given.length === 0 ? url : `${url}${url.includes('?') ? '&' : '?'}${given.join('&')}`;
}

function urlIn(properties: Properties): string | undefined {
  for (const layer of properties.layers) {
    for (const key of URL_KEYS) {
      const property = layer.find(key);
      const value = property && properties.valueOf(property, layer);
      if (!property || !String(value).trim()) continue;
      const url = postgresUrl(value, siteOf(property));
      return withLogin(url, properties, key.startsWith('spring.') ? 'spring.datasource.' : PREFIX);
    }
  }
  return undefined;
}

export function sourceOf(code: DatabaseOptions, properties: Properties, nodeEnv: string | undefined): DatabaseSource {
  if (code.pool && code.url) throw new InvalidSettingError('database takes a url or a pool, and not both.');
  if (code.pool) return { pool: readOption(POOL, code.pool, 'database.pool') as PgPool };
  const url = code.url ? postgresUrl(code.url, 'database.url') : urlIn(properties);
  if (url) return { url };
  const embedded = read('embedded', code, properties) as boolean | { dataDir?: string };
  if (!embedded) throw new InvalidSettingError('The database has no address. Set DATABASE_URL, or database: { url }.');
  const given = embedded === true ? {} : embedded;
  refuseUnknownKeys(given, ['dataDir'], 'database.embedded.');
  if (given.dataDir || nodeEnv?.trim().toLowerCase() !== 'production') return { dataDir: given.dataDir || undefined };
  throw new InvalidSettingError(
    'No database address is set, and under NODE_ENV=production the embedded database is refused in memory, where a ' +
      'restart would lose its data. Set DATABASE_URL, or use embedded: { dataDir }.',
  );
}
