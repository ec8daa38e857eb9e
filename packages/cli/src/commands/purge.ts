import type { Command } from 'commander';
import { RabbitAdmin } from '#client';
import { examples } from '../help.js';
import { counted, report } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { withConnections } from '../remote/client.js';

export function register(program: Command): void {
  const command = remoteCommand(program, 'purge <queue>', 'delete the messages that wait in a queue').action(purge);
  examples(command, ['springhare purge orders.unpaid']);
}

async function purge(queue: string, options: RemoteOptions): Promise<void> {
  const purged = await withConnections(options, (connections) =>
    withProgress('Purging', () => new RabbitAdmin(connections).purgeQueue(queue)),
  );
  await report(options, `Purged ${counted(purged, 'message')} from '${queue}'.`, { queue, purged });
}
