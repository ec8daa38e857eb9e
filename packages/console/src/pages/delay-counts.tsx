import { Clock } from 'lucide';
import type { VNode } from 'preact';
import { usePoll } from '../api/poll.js';
import type { Named } from '../api/types.js';
import { duration } from '../text/format.js';
import { path } from '../text/url.js';
import { Card, Empty, Loaded, Notice, Page } from '../ui/basics.js';
import { type Column, Table } from '../ui/table.js';
import { Count, NameLink } from '../ui/values.js';

interface Place extends Named {
  kind: 'queue' | 'exchange';
  messages: number;
  /** Milliseconds. An exchange of the plugin has none. */
  longest_wait: number | null;
}

export function DelayCountsPage({ vhost }: { vhost: string }): VNode {
  const polled = usePoll<Place[]>(path`/springhare/delay-counts/${vhost}`, { every: 5000 });
  const columns: Column<Place>[] = [
    { title: 'Waiting in', cell: ({ kind, name }) => <NameLink kind={kind} vhost={vhost} name={name} /> },
    { title: 'Moves on within', cell: ({ longest_wait: wait }) => (wait === null ? 'its own delay' : duration(wait)) },
    { title: 'Messages', numeric: true, cell: ({ messages }) => <Count of={messages} /> },
  ];
  const empty = (
    <Empty icon={Clock} title={`No message is waiting for its time in ${vhost}`}>
      This covers Springhare’s delays and retries, and the plugin’s exchanges. RabbitMQ’s counts are a few seconds old.
    </Empty>
  );
  return (
    <Page title="Delayed messages" lead="Delays and retries that wait in the broker. A long one passes several queues.">
      <Notice tone="warn">
        Only counts are shown, since on RabbitMQ a look at a waiting message can change when it arrives.
      </Notice>
      <Card>
        <Loaded from={polled}>
          {(places) =>
            places.length > 0 ? (
              <Table rows={places} rowKey={({ kind, name }) => kind + name} columns={columns} />
            ) : (
              empty
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
