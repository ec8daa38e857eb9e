import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { startBroker } from '../dev/broker.js';
import { findCompiler, watchSources } from '../dev/compiler.js';
import { Service } from '../dev/service.js';
import { watchSettings } from '../dev/settings-files.js';
import { removeStaleOutput } from '../dev/stale-output.js';
import { stopRequested } from '../dev/stop-request.js';
import { examples } from '../help.js';
import { note, print } from '../output/print.js';
import { wholeNumber } from '../parsers.js';

interface Flags {
  project: string;
  port?: number;
}

export function register(program: Command): void {
  const command = program
    .command('dev <main>')
    .description('run a broker and a compiled program, which restarts when its sources change')
    .option('--project <file>', 'the tsconfig to compile', 'tsconfig.json')
    .option('--port <port>', "the broker's AMQP port (default: the first free one from 5672)", wholeNumber(0, 65_535))
    .action(develop);
  examples(command, ['springhare dev dist/main.js', 'springhare dev dist/main.js --project tsconfig.build.json']);
}

async function develop(main: string, { project, port }: Flags): Promise<void> {
  const tsc = findCompiler(project);
  // The broker runs here and not in the service, so that its console and its messages outlast a restart.
  const broker = process.env.RABBITMQ_URL ? undefined : await startBroker(port);
  const service = new Service(resolve(main), { ...process.env, ...(broker && { RABBITMQ_URL: broker.url }) });
  const where = broker
    ? `The broker is at ${broker.url}, and its console at ${broker.managementUrl} (guest/guest).`
    : 'The service uses the broker of RABBITMQ_URL.';
  let isStopping = false;
  const restart = (): void => {
    if (isStopping) return;
    void print(where);
    service.restart();
  };

  const unwatch = watchSettings(() => service.hasStarted && restart());
  const compiler = watchSources(tsc, project, (errors) => {
    if (errors === 0) removeStaleOutput(dirname(resolve(main)));
    if (errors === 0) restart();
    else note(`The service ${service.hasStarted ? 'restarts' : 'starts'} once the errors are fixed.`);
  });
  const failure = await Promise.race([stopRequested(), compiler.ended]);

  isStopping = true;
  unwatch();
  await Promise.all([compiler.stop(0), service.stop()]);
  await broker?.close();
  if (failure) throw new Error(`tsc ended with ${failure}.`);
}
