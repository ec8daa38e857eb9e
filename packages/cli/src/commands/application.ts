import { Console } from 'node:console';
import { existsSync, realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import type { ApplicationOptions, Description } from '#boot';
import { stringifyExactJson } from '#conventions';
import { examples } from '../help.js';
import { note, print } from '../output/print.js';

interface CommonOptions {
  output?: string;
  connection?: string;
  profiles?: string;
}

const MODULE_HELP = `
The module is the one that calls RabbitApplication.run, or one that exports the options for it, or the components.
It is imported, but run() starts nothing: only topology beans are made, and no broker is needed.`;

export function register(program: Command): void {
  const command = applicationCommand(program.command('asyncapi <module>'))
    .description("write an AsyncAPI 3 document of an application's topology and listeners")
    .option('--title <text>', 'default: spring.application.name')
    .option('--api-version <version>', "the document's version", '1.0.0')
    .option('--yaml', 'write YAML; the default for an output file that ends in .yml or .yaml')
    .action((module: string, options: CommonOptions & { title?: string; apiVersion: string; yaml?: boolean }) =>
      generate(module, options, async (description) => {
        const { toAsyncApi } = await import('#boot');
        const document = toAsyncApi(description, { title: options.title, version: options.apiVersion });
        if (!options.yaml && !/\.ya?ml$/i.test(options.output ?? '')) return stringifyExactJson(document, 2);
        return (await import('yaml')).stringify(document, { aliasDuplicateObjects: false }).trimEnd();
      }),
    );
  examples(command, ['springhare asyncapi dist/main.js --output asyncapi.yml']);
}

export function registerGenerate(definitions: Command): void {
  const command = applicationCommand(definitions.command('generate <module>', { isDefault: true }))
    .description("write an application's topology, for a broker where it may not declare")
    .option('--vhost <name>', "default: the application's")
    .option('--delayed-plugin', 'the broker has the x-delayed-message exchange type')
    .option('--delays', 'add the queues of delays even if no exchange is marked as delayed')
    .action((module: string, options: CommonOptions & { vhost?: string; delayedPlugin?: boolean; delays?: boolean }) =>
      generate(module, options, async (description) => {
        const { toDefinitions } = await import('#boot');
        return stringifyExactJson(toDefinitions(description, options), 2);
      }),
    );
  examples(command, ['springhare definitions generate dist/main.js --output definitions.json']);
}

function applicationCommand(command: Command): Command {
  return command
    .option('-o, --output <file>', 'default: standard output')
    .option('--connection <name>', 'one of the named connections')
    .option('--profiles <names>', 'the active profiles, with commas between them')
    .addHelpText('after', MODULE_HELP);
}

async function generate(
  module: string,
  { output, connection, profiles }: CommonOptions,
  render: (description: Description) => Promise<string>,
): Promise<void> {
  // What the application prints, through the console or as Nest does, must not end up in the document.
  globalThis.console = new Console(process.stderr);
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    const { describeApplication } = await import('#boot');
    const options = { ...(await optionsFrom(module)) };
    if (profiles && options.settings !== false) options.settings = { ...options.settings, profiles };
    const text = await render(await describeApplication(options, connection));
    process.stdout.write = write;
    if (output === undefined) await print(text);
    else await writeFile(output, `${text}\n`).then(() => note(`Wrote ${output}.`));
  } finally {
    // The module is still waiting for run(), and may have opened a server.
    setImmediate(() => process.exit(process.exitCode ?? 0));
  }
}

async function optionsFrom(module: string): Promise<ApplicationOptions> {
  if (!existsSync(module)) throw new Error(`There is no file ${resolve(module)}. Build the application first.`);
  const { captureRun, componentsIn } = await import('#boot');
  const captured = captureRun();
  // The module stands as the entry point: it may check that before it calls run(), and a scan must skip it.
  process.argv.splice(1, Infinity, realpathSync(module));
  const exported = async (): Promise<ApplicationOptions> => {
    const exports = await importModule(module);
    const values = [...Object.values(exports), ...Object.values(exports.default ?? {})];
    const options = values.find((value) => value?.constructor === Object && ('components' in value || 'scan' in value));
    if (options) return options;
    // An async main() may call run() later, with more components than this module exports.
    await new Promise((done) => {
      process.once('beforeExit', done);
      setTimeout(done, 10_000).unref();
    });
    const components = componentsIn(exports);
    if (components.length > 0) return { components };
    throw new Error(`${module} does not call RabbitApplication.run, and exports neither its options nor components.`);
  };
  return Promise.race([captured, exported()]);
}

async function importModule(module: string): Promise<Record<string, object | undefined>> {
  try {
    return await import(pathToFileURL(module).href);
  } catch (cause) {
    if (!/\.[cm]?tsx?$/.test(module)) throw cause;
    const cure = 'Give the compiled file, or set NODE_OPTIONS="--import tsx"';
    throw new Error(`Cannot import ${module}: ${(cause as Error).message}\n${cure}.`, { cause });
  }
}
