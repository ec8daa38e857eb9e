import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { splitList } from '#context';
import { InvalidSettingError } from '../errors.js';
import { environmentLayers } from './environment.js';
import { SettingsFiles } from './files.js';
import { flatten, pairsLayer, type Warn } from './layer.js';
import { activeDocuments } from './profiles.js';
import { Properties, type SettingsOptions } from './properties.js';

export function directoryOf({ directory = '.' }: SettingsOptions): string {
  return directory instanceof URL ? fileURLToPath(directory) : directory;
}

/** Layers the given properties over the environment, and that over the files. With `false`, reads neither. */
export async function loadProperties(
  given: object | undefined,
  options: SettingsOptions | false,
  warn: Warn,
): Promise<Properties> {
  let layers = [pairsLayer(flatten(given, '`properties`'), '`properties`')];
  if (options !== false) {
    const { env = process.env, profiles } = options;
    const directory = directoryOf(options);
    if (!existsSync(directory))
      throw new InvalidSettingError(`settings.directory is ${resolve(directory)}, which does not exist.`);
    layers.push(...environmentLayers(env));
    const chosen = profiles === undefined ? undefined : splitList(String(profiles));
    layers = layers.concat(await activeDocuments(new SettingsFiles(directory, warn), layers, chosen, warn));
  }
  for (const layer of layers) layer.notices.forEach(warn);
  return new Properties(layers);
}
