import { Layers } from 'lucide';
import type { VNode } from 'preact';
import type { Queue } from '../api/types.js';
import { path } from '../text/url.js';
import { Empty, Page } from '../ui/basics.js';
import { PagedList } from '../ui/list.js';
import type { Column } from '../ui/table.js';
import { Count, Features, NameLink, Rate } from '../ui/values.js';
import { DeclareButton } from './declare.js';

export const QUEUE_FIGURES: Column<Queue>[] = [
  { title: 'Ready', sort: 'messages_ready', numeric: true, cell: (row) => <Count of={row.messages_ready} /> },
  {
    title: 'Unacked',
    sort: 'messages_unacknowledged',
    numeric: true,
    minor: true,
    cell: (row) => <Count of={row.messages_unacknowledged} />,
  },
  { title: 'Consumers', sort: 'consumers', numeric: true, cell: (row) => <Count of={row.consumers} /> },
];

export const QUEUE_NAME: Column<Queue> = {
  title: 'Name',
  sort: 'name',
  cell: (row) => <NameLink kind="queue" vhost={row.vhost} name={row.name} />,
};

const COLUMNS: Column<Queue>[] = [
  QUEUE_NAME,
  { title: 'Type', sort: 'type', minor: true, cell: (row) => <span class="muted">{row.type}</span> },
  { title: 'Features', minor: true, cell: (row) => <Features of={row} /> },
  ...QUEUE_FIGURES,
  {
    title: 'In',
    sort: 'message_stats.publish_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => <Rate of={row.message_stats?.publish_details} />,
  },
  {
    title: 'Out',
    sort: 'message_stats.deliver_get_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => <Rate of={row.message_stats?.deliver_get_details} />,
  },
];

export function QueuesPage({ vhost }: { vhost: string }): VNode {
  const empty = (
    <Empty icon={Layers} title={`No queues in ${vhost} yet`}>
      Start an application that declares one, or make one with <strong>New queue</strong>.
    </Empty>
  );
  return (
    <Page title="Queues" actions={<DeclareButton kind="queue" vhost={vhost} />}>
      <PagedList
        noun="queues"
        path={path`/queues/${vhost}`}
        fields="vhost,durable,exclusive,auto_delete,arguments,policy"
        columns={COLUMNS}
        empty={empty}
      />
    </Page>
  );
}
