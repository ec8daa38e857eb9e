import { readFile } from 'node:fs/promises';
import { InvalidSettingError } from '../access/index.js';
import { BrokerStartError } from '../bind-port.js';
import { type DefinitionsContext, importDefinitions } from './import.js';

/** Throws an `InvalidSettingError` that quotes nothing of the text, which holds passwords. */
export function parseDefinitions(bytes: Uint8Array): unknown {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InvalidSettingError('it is not UTF-8 text; save it as UTF-8');
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidSettingError(`it is not valid JSON${whereabouts((error as Error).message, text)}`);
  }
}

/** V8 gives either a position, or an excerpt with the fault near its middle. */
function whereabouts(message: string, text: string): string {
  const excerpt = /^Unexpected token .*?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  const [, problem, position] = /^(.*?)(?: in JSON)? at position (\d+)/.exec(message) ?? [];
  const lineOf = (offset: number): number => text.slice(0, offset).split('\n').length;
  if (excerpt !== undefined) return ` near line ${lineOf(text.indexOf(excerpt) + excerpt.length / 2)}`;
  return position === undefined ? ': it ends too soon' : ` at line ${lineOf(Number(position))}: ${problem}`;
}

/** Imports the definitions that a broker starts with, from a path or an object. Throws a `BrokerStartError`. */
export async function loadDefinitions(source: string | object, context: DefinitionsContext): Promise<void> {
  const { model, access } = context;
  try {
    const json = typeof source === 'string' ? parseDefinitions(await readFile(source)) : source;
    const users = importDefinitions(json, context).users.map(({ value }) => value);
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
