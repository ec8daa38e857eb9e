import { Workflow } from 'lucide';
import type { VNode } from 'preact';
import { usePoll } from '../../api/poll.js';
import { usePageNumber, useRoute } from '../../state/route.js';
import { time } from '../../text/format.js';
import { visible } from '../../text/names.js';
import { Badge, Card, Empty, Loaded, Page } from '../../ui/basics.js';
import { Filter, Pager } from '../../ui/list.js';
import { type Column, Table } from '../../ui/table.js';
import { captionOf, DATABASE_POLL, type Listing } from './listing.js';

interface Saga {
  name: string;
  key: string;
  state: string;
  timeouts: string[];
  completed_at: number | null;
}

const PAGE_SIZE = 50;

const COLUMNS: Column<Saga>[] = [
  { title: 'Saga', cell: ({ name }) => name },
  { title: 'Key', cell: ({ key }) => <span class="name">{visible(key)}</span> },
  { title: 'State', cell: ({ state }) => <code class="saga-state">{state}</code> },
  { title: 'Timeouts', minor: true, cell: ({ timeouts }) => timeouts.join(', ') },
  {
    title: 'Status',
    cell: ({ completed_at: at }) =>
      at === null ? <Badge tone="good">open</Badge> : <Badge>completed {time(at)}</Badge>,
  },
];

export function SagasPage(): VNode {
  const { name: prefix } = useRoute().query;
  const query = { prefix, offset: (usePageNumber() - 1) * PAGE_SIZE, limit: PAGE_SIZE };
  const polled = usePoll<Listing<Saga>>('/springhare/database/sagas', { query, every: DATABASE_POLL });
  return (
    <Page title="Sagas" lead="Each saga’s state, as it is stored." actions={<Filter label="Keys that start with" />}>
      <Card>
        <Loaded from={polled}>
          {(listing) =>
            listing.total === 0 ? (
              <Empty icon={Workflow} title={prefix ? `No saga’s key starts with “${prefix}”` : 'No saga is stored'} />
            ) : (
              <>
                <div class="toolbar">
                  <span class="caption">{captionOf('By name and key.')(listing)}</span>
                  <Pager total={listing.total} size={PAGE_SIZE} />
                </div>
                <Table rows={listing.items} rowKey={({ name, key }) => JSON.stringify([name, key])} columns={COLUMNS} />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
