import { Argument, type Command } from 'commander';
import { examples } from '../help.js';
import { note, printJson } from '../output/print.js';
import { withProgress } from '../output/progress.js';
import { printTable } from '../output/table.js';
import { type RemoteOptions, remoteCommand } from '../remote/address.js';
import { ManagementApi } from '../remote/management-api.js';

interface Listing {
  /** `*` stands for the vhost. */
  resource: string;
  /** Each heading, with the dotted path of its field. */
  columns: Record<string, string>;
}

const same = (...fields: string[]): Record<string, string> => Object.fromEntries(fields.map((field) => [field, field]));

const LISTINGS = {
  queues: {
    resource: '/queues/*',
    columns: {
      ...same('name', 'type', 'durable'),
      ready: 'messages_ready',
      unacked: 'messages_unacknowledged',
      consumers: 'consumers',
    },
  },
  exchanges: { resource: '/exchanges/*', columns: same('name', 'type', 'durable', 'internal', 'arguments') },
  bindings: {
    resource: '/bindings/*',
    columns: { ...same('source', 'destination'), kind: 'destination_type', key: 'routing_key', ...same('arguments') },
  },
  connections: {
    resource: '/vhosts/*/connections',
    columns: {
      name: 'name',
      client: 'client_properties.connection_name',
      ...same('user', 'protocol', 'state', 'channels'),
    },
  },
  consumers: {
    resource: '/consumers/*',
    columns: {
      queue: 'queue.name',
      tag: 'consumer_tag',
      prefetch: 'prefetch_count',
      active: 'active',
      connection: 'channel_details.connection_name',
    },
  },
  policies: { resource: '/policies/*', columns: same('name', 'pattern', 'apply-to', 'priority', 'definition') },
  vhosts: { resource: '/vhosts', columns: same('name', 'description', 'messages') },
  users: { resource: '/users?columns=name,tags', columns: same('name', 'tags') },
  permissions: { resource: '/vhosts/*/permissions', columns: same('user', 'configure', 'write', 'read') },
} satisfies Record<string, Listing>;

export function register(program: Command): void {
  const command = remoteCommand(program, 'list', 'list queues, exchanges, bindings, connections and more')
    .addArgument(new Argument('<kind>', 'what to list').choices(Object.keys(LISTINGS)))
    .argument('[filter]', 'only rows that contain this text, in any letter case')
    .action(list);
  examples(command, [
    'springhare list queues',
    'springhare list bindings orders --vhost shop',
    "springhare list queues --json | jq '.[] | select(.messages > 0) | .name'",
  ]);
}

async function list(kind: keyof typeof LISTINGS, filter: string | undefined, options: RemoteOptions): Promise<void> {
  const api = new ManagementApi(options);
  const { resource, columns }: Listing = LISTINGS[kind];
  const all = await withProgress(`Listing ${kind}`, () =>
    api.get<object[]>(resource.replace('*', encodeURIComponent(api.vhost))),
  );
  const cells = (item: object): unknown[] => Object.values(columns).map((field) => fieldOf(item, field));
  const wanted = (cell: unknown): boolean =>
    typeof cell === 'string' && cell.toLowerCase().includes(filter?.toLowerCase() ?? '');
  const items = all.filter((item) => cells(item).some(wanted));
  if (options.json) await printJson(items);
  else if (items.length > 0) await printTable(Object.keys(columns), items.map(cells));
  else
    note(`No ${kind}${filter ? ` match '${filter}'` : ''}${resource.includes('*') ? ` in vhost '${api.vhost}'` : ''}.`);
}

function fieldOf(item: unknown, dotted: string): unknown {
  return dotted.split('.').reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], item);
}
