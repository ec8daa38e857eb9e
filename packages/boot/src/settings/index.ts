import { refuseUnknownKeys, resolveClientOptions } from '#client';
import { InvalidSettingError } from '../errors.js';
import { type ApplicationOptions, DEFAULT_CONNECTION, type RabbitOptions } from '../options.js';
import { Assignments } from './assignments.js';
import { OPTIONS } from './catalogue.js';
import { hasAddress, mergeOptions } from './merge.js';
import type { Properties } from './properties.js';
import { directoryOf, loadProperties } from './sources.js';
import { reportStrayKeys } from './stray-keys.js';

export interface Settings {
  readonly properties: Properties;
  /** The options of each connection, checked, with the default one first. */
  readonly connections: ReadonlyMap<string, RabbitOptions>;
  /** Warnings about settings that have no effect, or not the one that was probably meant. */
  readonly notices: readonly string[];
}

const TOP_LEVEL = [...new Set([...OPTIONS.keys()].map((path) => path.replace(/\..*/, '')))];

export async function loadSettings(options: ApplicationOptions): Promise<Settings> {
  const { rabbitmq, connections: named = {}, settings = {} } = options;
  if (DEFAULT_CONNECTION in named)
    throw new InvalidSettingError(`connections.${DEFAULT_CONNECTION} is reserved. Give those options as \`rabbitmq\`.`);
  if (settings) refuseUnknownKeys(settings, ['directory', 'profiles', 'env'], 'settings.');
  const notices = new Set<string>();
  const warn = (notice: string): void => void notices.add(notice);
  const properties = await loadProperties(options.properties, settings, warn);
  const directory = directoryOf(settings || {});
  const assignments = new Assignments(properties, Object.keys(named), options.components ?? [], warn);
  const merge = (code: RabbitOptions, name?: string): RabbitOptions => {
    const where = name === undefined ? 'rabbitmq' : `connections.${name}`;
    if (typeof code !== 'object' || code === null)
      throw new InvalidSettingError(`${where} must be an object, as in { url }.`);
    refuseUnknownKeys(code, TOP_LEVEL, `${where}.`);
    const merged = mergeOptions(code, assignments.of(name), directory, warn);
    const { embedded: _embedded, ...client } = merged;
    resolveClientOptions(client);
    return merged;
  };
  const main = merge(rabbitmq ?? {});
  const connections = new Map<string, RabbitOptions>();
  const isMainUsed = rabbitmq !== undefined || Object.keys(named).length === 0 || hasAddress(main) || main.embedded;
  if (isMainUsed) connections.set(DEFAULT_CONNECTION, main);
  for (const [name, code] of Object.entries(named)) connections.set(name, merge(code, name));
  reportStrayKeys(properties.layers, Boolean(isMainUsed) && !hasAddress(main), warn);
  return { properties, connections, notices: [...notices] };
}
