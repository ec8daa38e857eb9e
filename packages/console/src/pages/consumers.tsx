import { AppWindow } from 'lucide';
import type { VNode } from 'preact';
import { hasTag } from '../api/client.js';
import { useClientNames } from '../api/names.js';
import type { Consumer } from '../api/types.js';
import { href } from '../state/route.js';
import { Badge, Empty } from '../ui/basics.js';
import { WholeList } from '../ui/list.js';
import type { Column } from '../ui/table.js';
import { NameLink } from '../ui/values.js';

export function ClientLink({ section, name }: { section: 'connections' | 'channels'; name?: string }): VNode | null {
  return name ? (
    <a class="name" href={href([section, name])}>
      {name}
    </a>
  ) : null;
}

/** Whose connections and channels the user can see. */
export function clientScope(): string {
  return hasTag('administrator', 'monitoring')
    ? 'Of every user, in every virtual host.'
    : 'Only your own. Those of other users need the tag monitoring.';
}

const COLUMNS: Column<Consumer>[] = [
  { title: 'Channel', cell: (row) => <ClientLink section="channels" name={row.channel_details?.name} /> },
  { title: 'Queue', cell: ({ queue }) => <NameLink kind="queue" vhost={queue.vhost} name={queue.name} /> },
  { title: 'Tag', minor: true, cell: (row) => <code>{row.consumer_tag}</code> },
  {
    title: 'Mode',
    cell: (row) => (
      <span class="badges">
        <Badge>{row.ack_required ? 'acks' : 'no ack'}</Badge>
        {row.exclusive && <Badge>exclusive</Badge>}
        {row.active === false && <Badge tone="warn">waiting</Badge>}
      </span>
    ),
  },
  { title: 'Prefetch', numeric: true, minor: true, cell: (row) => row.prefetch_count || 'no limit' },
];

export function Consumers({ of = [] }: { of?: Consumer[] }): VNode {
  const clientNamed = useClientNames();
  const clientOf = (row: Consumer): string => clientNamed(row.channel_details?.connection_name);
  const empty = (
    <Empty icon={AppWindow} title="No consumers">
      A listener appears here as soon as it subscribes.
    </Empty>
  );
  return (
    <WholeList
      noun="consumers"
      rows={of}
      rowKey={(row) => `${row.channel_details?.name} ${row.consumer_tag} ${row.queue.name}`}
      textOf={(row) => `${clientOf(row)} ${row.channel_details?.name} ${row.consumer_tag} ${row.queue.name}`}
      columns={[{ title: 'Client', cell: clientOf }, ...COLUMNS]}
      empty={empty}
    />
  );
}
