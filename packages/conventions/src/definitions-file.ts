import { isJsonObject, JsonSyntaxError, lineAt, parseExactJsonInSteps } from './parse-json.js';

const MOST_REPEATS_NAMED = 10;

export interface DefinitionsFile {
  readonly json: object;
  readonly warnings: string[];
}

/** A file that cannot be read. The message quotes nothing of it, since it holds passwords. */
export class DefinitionsFileError extends Error {}

/**
 * What the ways of typing one key have in common: `auto_delete`, `Auto-Delete` and `autoDelete` are the same.
 * `_queues` is not `queues`, since that is how people comment out a key in JSON.
 */
export function keySpelling(key: string): string {
  return key
    .trim()
    .toLowerCase()
    .replace(/(?!^)[-_\s]/g, '');
}

/** Reads the bytes of a `definitions.json`, and yields now and then. */
export function* parseDefinitionsFile(bytes: Uint8Array): Generator<void, DefinitionsFile> {
  const text = decode(bytes);
  const warnings: string[] = [];
  const noteRepeat = (key: string, offset: number): void => {
    if (warnings.length < MOST_REPEATS_NAMED)
      warnings.push(`line ${lineAt(text, offset)}: '${key}' is given twice in one object, and the first counts`);
  };
  try {
    const json = yield* parseExactJsonInSteps(text, noteRepeat);
    if (!isJsonObject(json)) throw new DefinitionsFileError('it must hold a JSON object');
    return { json, warnings };
  } catch (error) {
    throw error instanceof JsonSyntaxError ? new DefinitionsFileError(`it is not valid JSON: ${error.message}`) : error;
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new DefinitionsFileError('it is not UTF-8 text; save it as UTF-8');
  }
}
