import { isUtf8 } from 'node:buffer';
import { readFile, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { examples } from '../help.js';
import { counted, printJson, report } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi, path } from '../remote/management-api.js';
import { registerGenerate } from './application.js';

type Definitions = Record<string, unknown>;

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
  const definitions = await withProgress('Exporting', () => api.get<Definitions>(resource));
  if (file === undefined || file === '-') return printJson(definitions);
  // It holds password hashes.
  await writeFile(file, `${JSON.stringify(definitions, null, 2)}\n`, { mode: 0o600 });
  await summarise(options, 'Exported', definitions);
}

async function importDefinitions(file: string, options: RemoteOptions): Promise<void> {
  const api = new ManagementApi(options);
  const definitions = parse(file === '-' ? await buffer(process.stdin) : await readFile(file), file);
  // An export of one vhost does not say where its objects belong.
  const lists = Object.values(definitions).filter(Array.isArray);
  const placed =
    lists.some((list) => list.some((item) => item?.vhost !== undefined)) ||
    'vhosts' in definitions ||
    'users' in definitions;
  if (placed && options.vhost !== undefined)
    throw new Error(
      `${file} names its own vhosts, so --vhost does not apply. Export one vhost with --vhost to move it.`,
    );
  const origin = definitions.original_vhost_name ?? api.vhost;
  if (options.vhost === undefined && origin !== api.vhost)
    throw new Error(`${file} was exported from vhost '${origin}'. Say with --vhost where it goes.`);
  if (!placed) await api.get(path`/vhosts/${api.vhost}`);
  const resource = placed ? '/definitions' : path`/definitions/${api.vhost}`;
  await withProgress('Importing', () => api.send('POST', resource, { body: definitions }));
  await summarise(options, 'Imported', definitions);
}

function parse(bytes: Buffer, file: string): Definitions {
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const text = new TextDecoder().decode(bytes);
  let definitions: unknown;
  try {
    definitions = JSON.parse(text);
  } catch (error) {
    // The parser's message may quote the file, passwords and all.
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    const where = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new Error(`${file} is not valid JSON${where}. JSON has no comments, trailing commas or unquoted words.`);
  }
  if (definitions?.constructor !== Object) throw new Error(`${file} must hold a JSON object.`);
  return definitions as Definitions;
}

function summarise(options: RemoteOptions, verb: string, definitions: Definitions): Promise<void> {
  const counts = ['vhost', 'user', 'exchange', 'queue', 'binding'].flatMap((kind) => {
    const list = definitions[`${kind}s`];
    return Array.isArray(list) ? [{ kind, count: list.length }] : [];
  });
  const sentence = `${verb} ${counts.map(({ kind, count }) => counted(count, kind)).join(', ') || 'the definitions'}.`;
  return report(options, sentence, Object.fromEntries(counts.map(({ kind, count }) => [`${kind}s`, count])));
}
