import { readdirSync, readFileSync, statSync } from 'node:fs';
import { messageOf } from '#client';
import { InvalidSettingError } from '../errors.js';
import { flatten, type Layer, pairsLayer } from './layer.js';

const MAX_BYTES = 4 << 20;
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|merge)$/;

/** None if there is no such folder. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR'].includes((cause as NodeJS.ErrnoException).code ?? '')) return [];
    throw new InvalidSettingError(`Cannot look for settings files: ${messageOf(cause)}. Set settings.directory.`, {
      cause,
    });
  }
}

/** A file's documents, first to last. */
export async function readDocuments(path: string, name: string): Promise<Layer[]> {
  const text = readText(path, name);
  return /\.properties$/i.test(name) ? parseProperties(text, name) : parseYaml(text, name);
}

function readText(path: string, name: string): string {
  let bytes: Buffer;
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES >> 20} MiB`);
    bytes = readFileSync(path);
  } catch (cause) {
    throw new InvalidSettingError(`Cannot read ${name}: ${messageOf(cause)}.`, { cause });
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new InvalidSettingError(`${name} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

async function parseProperties(text: string, name: string): Promise<Layer[]> {
  const { parseLines } = await import('dot-properties');
  // Java keeps the spaces at the end of a line, where nobody sees or means them. An escaped one stays.
  const lines = text.split('\n').map((line) => (line.trimEnd().endsWith('\\') ? line : line.trimEnd()));
  const documents: [string, string][][] = [[]];
  for (const line of parseLines(lines.join('\n'))) {
    if (Array.isArray(line)) documents.at(-1)?.push(line as [string, string]);
    else if (/^[#!]---$/.test(line)) documents.push([]);
  }
  if (documents.flat().some(([key, value]) => key === 'spring' && value === ''))
    throw new InvalidSettingError(
      `${name} holds YAML. Rename it to .yml, or write lines like spring.rabbitmq.host=...`,
    );
  return documents.map((pairs) => pairsLayer(pairs, name));
}

async function parseYaml(text: string, name: string): Promise<Layer[]> {
  const { LineCounter, parseAllDocuments, visit } = await import('yaml');
  const lineCounter = new LineCounter();
  const refuse = (offset: number, cause: string): never => {
    throw new InvalidSettingError(`${name}, line ${lineCounter.linePos(offset).line}, is not valid YAML: ${cause}.`);
  };
  // The failsafe schema keeps every scalar as its text, so that `password: 0123` is not the number 123.
  const documents = parseAllDocuments(text, { schema: 'failsafe', merge: true, prettyErrors: false, lineCounter });
  return documents.map((document) => {
    const [error] = document.errors;
    // Only the part before a colon, as the rest quotes the file, perhaps a password.
    if (error) refuse(error.pos[0], `${error.message.split(':')[0]}`);
    visit(document, {
      Alias(_, alias) {
        if (!alias.resolve(document)) refuse(alias.range?.[0] ?? 0, 'a value that starts with * needs quotes');
      },
      Scalar(place, scalar) {
        if (scalar.tag && !STANDARD_TAG.test(scalar.tag))
          refuse(scalar.range?.[0] ?? 0, 'a value that starts with ! needs quotes');
        if (scalar.anchor && scalar.type === 'PLAIN' && scalar.value === '')
          refuse(scalar.range?.[0] ?? 0, 'a value that starts with & needs quotes');
        if (place !== 'key' && scalar.type === 'PLAIN' && /^(~|null)$/i.test(String(scalar.value))) scalar.value = '';
      },
    });
    let tree: unknown;
    try {
      tree = document.toJS() || {};
    } catch (cause) {
      throw new InvalidSettingError(`Cannot read ${name}: ${messageOf(cause)}.`, { cause });
    }
    if (typeof tree !== 'object' || Array.isArray(tree))
      refuse(document.contents?.range[0] ?? 0, 'settings are written as `key: value`, with a space after the colon');
    return pairsLayer(flatten(tree, name), name);
  });
}
