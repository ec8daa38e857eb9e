import { readFile, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import {
  type DefinitionsFile,
  finish,
  isJsonObject,
  keySpelling,
  parseDefinitionsFile,
  printableLine,
  stringifyExactJson,
} from '#conventions';
import { examples } from '../help.js';
import { counted, note, printJson, report } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi, path } from '../remote/management-api.js';
import { registerGenerate } from './application.js';

export function register(program: Command): void {
  const group = program.command('definitions').description("export, import or generate RabbitMQ's definitions.json");
  const exporting = remoteCommand(group, 'export [file]', "write a broker's definitions, or with --vhost one vhost's");
  examples(exporting.action(exportDefinitions), [
    'springhare definitions export definitions.json',
    'springhare definitions export --vhost shop | jq .queues',
  ]);
  const importing = remoteCommand(group, 'import <file>', 'add the definitions in a file (- for stdin) to a broker');
  examples(importing.action(importDefinitions), [
    'springhare definitions import definitions.json',
    'springhare definitions import shop.json --vhost staging',
  ]);
  registerGenerate(group);
  examples(group, ['springhare definitions export --url "$PRODUCTION" | springhare definitions import -']);
}

async function exportDefinitions(file: string | undefined, options: RemoteOptions): Promise<void> {
  const api = new ManagementApi(options);
  const resource = options.vhost === undefined ? '/definitions' : path`/definitions/${api.vhost}`;
  if (options.vhost !== undefined) await api.get(path`/vhosts/${api.vhost}`);
  const definitions = await withProgress('Exporting', () => api.get<object>(resource));
  if (file === undefined || file === '-') return printJson(definitions);
  // It holds password hashes.
  await writeFile(file, `${stringifyExactJson(definitions, 2)}\n`, { mode: 0o600 });
  await summarise(options, 'Exported', definitions);
}

async function importDefinitions(file: string, options: RemoteOptions): Promise<void> {
  const api = new ManagementApi(options);
  const { json: definitions, warnings } = parse(
    file === '-' ? await buffer(process.stdin) : await readFile(file),
    file,
  );
  // An export of one vhost does not say where its objects belong.
  const lists = Object.values(definitions).filter(Array.isArray);
  const placed =
    lists.some((list) => list.some((item) => valueAt(item, 'vhost') !== undefined)) ||
    ['vhosts', 'users'].some((key) => valueAt(definitions, key) !== undefined);
  if (placed && options.vhost !== undefined)
    throw new Error(
      `${file} names its own vhosts, so --vhost does not apply. Export one vhost with --vhost to move it.`,
    );
  const origin = String(valueAt(definitions, 'original_vhost_name') ?? api.vhost);
  if (options.vhost === undefined && origin !== api.vhost)
    throw new Error(`${file} was exported from vhost '${origin}'. Say with --vhost where it goes.`);
  if (!placed) await api.get(path`/vhosts/${api.vhost}`);
  const resource = placed ? '/definitions' : path`/definitions/${api.vhost}`;
  const request = { body: definitions, headers: { prefer: 'return=representation' } };
  const answer = await withProgress('Importing', () => api.send('POST', resource, request));
  // RabbitMQ's answer is empty.
  warnings.push(...(JSON.parse(answer || '{}').warnings ?? []));
  for (const warning of warnings) note(printableLine(`Warning: ${warning}.`));
  await summarise(options, 'Imported', definitions);
}

function parse(bytes: Buffer, file: string): DefinitionsFile {
  try {
    return finish(parseDefinitionsFile(bytes));
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}.`);
  }
}

/** Finds a key in any of the spellings that the bundled broker takes. */
function valueAt(object: unknown, key: string): unknown {
  const entries = isJsonObject(object) ? Object.entries(object) : [];
  return entries.find(([name]) => keySpelling(name) === keySpelling(key))?.[1] ?? undefined;
}

function summarise(options: RemoteOptions, verb: string, definitions: object): Promise<void> {
  const counts = ['vhost', 'user', 'exchange', 'queue', 'binding'].flatMap((kind) => {
    const list = valueAt(definitions, `${kind}s`);
    return Array.isArray(list) ? [{ kind, count: list.length }] : [];
  });
  const sentence = `${verb} ${counts.map(({ kind, count }) => counted(count, kind)).join(', ') || 'the definitions'}.`;
  return report(options, sentence, Object.fromEntries(counts.map(({ kind, count }) => [`${kind}s`, count])));
}
