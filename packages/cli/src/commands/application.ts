import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Description } from '#boot';
import { stringifyExactJson } from '#conventions';
import { type ModuleOptions, takingModule, withDescription } from '../application-module.js';
import { examples } from '../help.js';
import { note, print } from '../output/print.js';

interface CommonOptions extends ModuleOptions {
  output?: string;
}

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
  return takingModule(command.option('-o, --output <file>', 'default: standard output'));
}

function generate(
  module: string,
  options: CommonOptions,
  render: (description: Description) => Promise<string>,
): Promise<void> {
  const { output } = options;
  return withDescription(module, options, async (description) => {
    const text = await render(description);
    if (output === undefined) await print(text);
    else await writeFile(output, `${text}\n`).then(() => note(`Wrote ${output}.`));
  });
}
