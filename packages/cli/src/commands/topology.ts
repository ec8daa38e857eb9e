import type { Command } from 'commander';
import type { Description } from '#boot';
import { printableLine } from '#conventions';
import { type ModuleOptions, takingModule, withDescription } from '../application-module.js';
import { examples } from '../help.js';
import { counted, note, print, printJson } from '../output/print.js';
import { requireConsent } from '../output/question.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi } from '../remote/management-api.js';
import { type Applied, type ApplyOptions, applyDifference, disturbsClients, requireSafe } from '../topology/apply.js';
import { findDifference, isSatisfied } from '../topology/difference.js';
import { differenceAsJson, differenceAsText } from '../topology/show.js';

interface Choice extends ApplyOptions, ModuleOptions {
  yes?: boolean;
  keepBindings?: boolean;
}

const DISTURBANCE =
  "This closes the vhost's connections and refuses some sends until it is done. If it is interrupted, run it again.";

export function register(program: Command): void {
  const group = program
    .command('topology')
    .description("compare a broker with an application's topology, or change it");
  const diffing = takingModule(
    remoteCommand(group, 'diff <module>', 'show what the broker lacks or contradicts, and exit with 1 if anything'),
  ).action((module: string, options: Choice) => withDescription(module, options, (found) => diff(found, options)));
  const applying = takingModule(
    remoteCommand(group, 'apply <module>', 'make the broker match, and keep the messages of queues that change'),
  )
    .option('-y, --yes', 'do not ask first')
    .option('--keep-bindings', "leave bindings to the application's queues that it does not declare")
    .option('--drop-temporary', 'go on although closing connections deletes exclusive and auto-delete queues')
    .action((module: string, options: Choice) => withDescription(module, options, (found) => apply(found, options)));
  const diffLine = 'springhare topology diff dist/main.js --url amqp://ops@rabbit.internal/shop';
  const applyLine = 'springhare topology apply dist/main.js --yes';
  examples(diffing, [diffLine]);
  examples(applying, [applyLine]);
  examples(group, [diffLine, applyLine]);
}

async function diff(description: Description, options: RemoteOptions): Promise<void> {
  const difference = await findDifference(description, new ManagementApi(options));
  await (options.json ? printJson(differenceAsJson(difference)) : print(differenceAsText(difference)));
  if (!isSatisfied(difference)) process.exitCode = 1;
}

async function apply(description: Description, options: Choice): Promise<void> {
  const api = new ManagementApi(options);
  const found = await findDifference(description, api);
  const difference = options.keepBindings ? { ...found, stale: [] } : found;
  let applied: Applied = { declared: 0, replaced: [], unbound: 0 };
  if (!isSatisfied(difference) || difference.stale.length > 0) {
    note(differenceAsText(difference));
    await requireSafe(difference, options);
    if (disturbsClients(difference)) note(DISTURBANCE);
    if (!options.yes) {
      await requireConsent(`Change vhost '${api.vhost}' at ${api.address.managementUrl}?`);
      // The question may have stood for a long time.
      const now = await findDifference(description, api);
      if (differenceAsText(now) !== differenceAsText(found))
        throw new Error('The broker has changed meanwhile. Run this command again.');
      await requireSafe(now, options);
    }
    applied = await applyDifference(difference, options);
  }
  await (options.json ? printJson(applied) : print(summaryOf(applied).map(printableLine).join('\n')));
}

function summaryOf({ declared, replaced, unbound }: Applied): string[] {
  return [
    ...replaced.map(({ kind, name, messages, redelivered }) => {
      const moved = messages === undefined ? '' : `, and moved ${counted(messages, 'message')} into it`;
      const repeats = redelivered
        ? ` ${counted(redelivered, 'message')} had been delivered before, and may be there twice.`
        : '';
      return `Replaced ${kind} '${name}'${moved}.${repeats}`;
    }),
    ...(declared > 0 ? [`Declared ${counted(declared, 'missing item')}.`] : []),
    ...(unbound > 0 ? [`Removed ${counted(unbound, 'stale binding')}.`] : []),
    'The broker matches the module.',
  ];
}
