import { Console } from 'node:console';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Command } from 'commander';
import type { ApplicationOptions, Description } from '#boot';

export interface ModuleOptions {
  connection?: string;
  profiles?: string;
}

const MODULE_HELP = `
The module is the one that calls RabbitApplication.run, or one that exports the options for it, or the components.
It is imported, but run() starts nothing: only topology beans are made, and it connects to no broker.`;

/** For a command whose argument is an application's module. */
export function takingModule(command: Command): Command {
  return command
    .option('--connection <name>', 'one of the named connections')
    .option('--profiles <names>', 'the active profiles, with commas between them')
    .addHelpText('after', MODULE_HELP);
}

/** Gives `work` the description of the module's application, and ends the process after it. */
export async function withDescription(
  module: string,
  { connection, profiles }: ModuleOptions,
  work: (description: Description) => Promise<void>,
): Promise<void> {
  // What the application prints, through the console or as Nest does, must not end up in the result.
  globalThis.console = new Console(process.stderr);
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    const { describeApplication } = await import('#boot');
    const options = { ...(await optionsFrom(module)) };
    if (profiles && options.settings !== false) options.settings = { ...options.settings, profiles };
    const description = await describeApplication(options, connection);
    process.stdout.write = write;
    await work(description);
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
