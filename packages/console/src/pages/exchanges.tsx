import { Split } from 'lucide';
import type { VNode } from 'preact';
import type { Declared } from '../api/types.js';
import { exchangeType } from '../text/format.js';
import { path } from '../text/url.js';
import { Empty, Page } from '../ui/basics.js';
import { PagedList } from '../ui/list.js';
import type { Column } from '../ui/table.js';
import { Features, NameLink, Rate } from '../ui/values.js';
import { DeclareButton } from './declare.js';

const COLUMNS: Column<Declared>[] = [
  { title: 'Name', sort: 'name', cell: (row) => <NameLink kind="exchange" vhost={row.vhost} name={row.name} /> },
  { title: 'Type', sort: 'type', cell: (row) => <span class="muted">{exchangeType(row.type)}</span> },
  { title: 'Features', minor: true, cell: (row) => <Features of={row} /> },
  {
    title: 'In',
    sort: 'message_stats.publish_in_details.rate',
    numeric: true,
    cell: (row) => <Rate of={row.message_stats?.publish_in_details} />,
  },
  {
    title: 'Out',
    sort: 'message_stats.publish_out_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => <Rate of={row.message_stats?.publish_out_details} />,
  },
];

export function ExchangesPage({ vhost }: { vhost: string }): VNode {
  return (
    <Page title="Exchanges" actions={<DeclareButton kind="exchange" vhost={vhost} />}>
      <PagedList
        noun="exchanges"
        path={path`/exchanges/${vhost}`}
        fields="vhost,durable,internal,auto_delete,arguments,policy"
        columns={COLUMNS}
        empty={<Empty icon={Split} title="No exchanges that you may see" />}
      />
    </Page>
  );
}
