import { readFile } from 'node:fs/promises';
import { finish, parseDefinitionsFile } from '#conventions';
import { BrokerStartError } from '../bind-port.js';
import type { DefinitionsContext } from './apply.js';
import { importDefinitions } from './import.js';

/** Imports the definitions that a broker starts with, from a path or an object. Throws a `BrokerStartError`. */
export async function loadDefinitions(source: string | object, context: DefinitionsContext): Promise<void> {
  const { model, access } = context;
  try {
    const file =
      typeof source === 'string'
        ? finish(parseDefinitionsFile(await readFile(source)))
        : { json: source, warnings: [] };
    const { users } = await importDefinitions(file, context);
    // Whoever removed guest from the broker that these came from must not find it back, with its well-known password.
    const replacesGuest =
      users.some(({ tags }) => tags.includes('administrator')) && !users.some(({ name }) => name === 'guest');
    if (replacesGuest && access.users.get('guest')?.password.matches('guest')) {
      access.users.delete('guest');
      model.logger.info('Removed the user guest, since the definitions name an administrator of their own.');
    }
  } catch (cause) {
    const where = typeof source === 'string' ? ` in ${source}` : '';
    throw new BrokerStartError(`Cannot load the definitions${where}: ${(cause as Error).message}`, { cause });
  }
}
