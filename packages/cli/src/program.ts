import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { printable } from '#conventions';
import manifest from '#manifest' with { type: 'json' };
import { examples } from './help.js';
import { note } from './output/print.js';

interface CommandModule {
  register(program: Command): void;
}

/** Only the command that was asked for is loaded, so that the broker starts without the client or the container. */
const COMMANDS = new Map<string, () => Promise<CommandModule>>([
  ['init', () => import('./commands/init.js')],
  ['dev', () => import('./commands/dev.js')],
  ['broker', () => import('./commands/broker.js')],
  ['console', () => import('./commands/console.js')],
  ['list', () => import('./commands/list.js')],
  ['publish', () => import('./commands/publish.js')],
  ['get', () => import('./commands/get.js')],
  ['tail', () => import('./commands/tail.js')],
  ['purge', () => import('./commands/purge.js')],
  ['parked', () => import('./commands/parked.js')],
  ['add', () => import('./commands/add.js')],
  ['definitions', () => import('./commands/definitions.js')],
  ['topology', () => import('./commands/topology.js')],
  ['database', () => import('./commands/database.js')],
  ['asyncapi', () => import('./commands/application.js')],
]);

const FAILED = 1;
const MISUSED = 2;

export async function run(args: string[]): Promise<void> {
  try {
    const program = createProgram();
    const named = COMMANDS.get(args[0] ?? '');
    const modules = await Promise.all((named ? [named] : [...COMMANDS.values()]).map((load) => load()));
    for (const module of modules) module.register(program);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has printed its own errors, but not one that a command throws about its arguments.
    const misused = error instanceof InvalidArgumentError;
    if (error instanceof CommanderError && !misused) {
      process.exitCode = error.exitCode === 0 ? 0 : MISUSED;
      return;
    }
    note(`springhare: ${error instanceof Error ? error.message : error}`);
    process.exitCode = misused ? MISUSED : FAILED;
  }
}

function createProgram(): Command {
  const program = new Command('springhare')
    .description('Run the bundled broker, and look into it or into a RabbitMQ.')
    .version(manifest.version)
    .configureOutput({ outputError: (text, write) => write(printable(withoutSecrets(text))) })
    .exitOverride();
  return examples(program, [
    'springhare broker',
    'springhare list queues --url amqp://ops@rabbit.internal/shop',
    `springhare publish --exchange orders placed '{"id":7}'`,
    'springhare parked replay orders.unpaid',
  ]);
}

/** Commander repeats what it cannot parse, and a misspelt flag may carry a password. */
function withoutSecrets(text: string): string {
  return text.replace(/(unknown option '[^=']*)=.*'/, "$1'").replace(/(:\/\/[^:/\s]*):\S*@/g, '$1:***@');
}
