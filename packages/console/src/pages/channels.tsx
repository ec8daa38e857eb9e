import { ArrowLeftRight } from 'lucide';
import type { VNode } from 'preact';
import { useClientNames } from '../api/names.js';
import { usePoll } from '../api/poll.js';
import type { Channel } from '../api/types.js';
import { count } from '../text/format.js';
import { path } from '../text/url.js';
import { Badge, Card, Empty, Loaded, Page } from '../ui/basics.js';
import { RangePicker, RateChart, useSamples } from '../ui/chart.js';
import { PagedList } from '../ui/list.js';
import type { Column } from '../ui/table.js';
import { Count, Facts, Rate, State } from '../ui/values.js';
import { ClientLink, Consumers, clientScope } from './consumers.js';

function Mode({ of }: { of: Channel }): VNode {
  return (
    <span class="badges">
      <State of={of.state} />
      {of.confirm && <Badge>confirms</Badge>}
      {of.transactional && <Badge>transactions</Badge>}
    </span>
  );
}

export const CHANNEL_COLUMNS: Column<Channel>[] = [
  { title: 'Channel', sort: 'name', cell: (row) => <ClientLink section="channels" name={row.name} /> },
  { title: 'User', sort: 'user', minor: true, cell: (row) => row.user },
  { title: 'State', minor: true, cell: (row) => <Mode of={row} /> },
  {
    title: 'Consumers',
    sort: 'consumer_count',
    numeric: true,
    minor: true,
    cell: (row) => <Count of={row.consumer_count} />,
  },
  {
    title: 'Unacked',
    sort: 'messages_unacknowledged',
    numeric: true,
    cell: (row) => <Count of={row.messages_unacknowledged} />,
  },
  {
    title: 'Published',
    sort: 'message_stats.publish_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => <Rate of={row.message_stats?.publish_details} />,
  },
  {
    title: 'Delivered',
    sort: 'message_stats.deliver_get_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => <Rate of={row.message_stats?.deliver_get_details} />,
  },
];

export const NO_CHANNELS = (
  <Empty icon={ArrowLeftRight} title="No channel that you may see">
    A client opens channels on its connection to publish and to consume.
  </Empty>
);

export function ChannelsPage(): VNode {
  const clientNamed = useClientNames();
  const clientOf = (row: Channel): string => clientNamed(row.connection_details?.name);
  return (
    <Page title="Channels" lead={clientScope()}>
      <PagedList
        noun="channels"
        path="/channels"
        fields="state,confirm,transactional,connection_details.name"
        textOf={(row) => `${row.name} ${clientOf(row)} ${row.user}`}
        columns={CHANNEL_COLUMNS.toSpliced(1, 0, { title: 'Client', cell: clientOf })}
        empty={NO_CHANNELS}
      />
    </Page>
  );
}

export function ChannelPage({ name }: { name: string }): VNode {
  const polled = usePoll<Channel>(path`/channels/${name}`, { query: useSamples('msg_rates') });
  const clientNamed = useClientNames();
  return (
    <Page title={name} parent={['Channels', 'channels']} lead={polled.data && <Mode of={polled.data} />}>
      <Loaded from={polled} missing="This channel is not open">
        {(channel) => (
          <>
            <div class="columns">
              <RateChart of={channel.message_stats} actions={<RangePicker />} />
              <Card title="Details">
                <Facts
                  rows={[
                    [
                      'Connection',
                      <ClientLink key="connection" section="connections" name={channel.connection_details?.name} />,
                    ],
                    ['Client', clientNamed(channel.connection_details?.name) || undefined],
                    ['User', channel.user],
                    ['Virtual host', channel.vhost],
                    ['Prefetch', channel.prefetch_count || 'no limit'],
                    ['Unacked', count(channel.messages_unacknowledged)],
                    ['Unconfirmed', count(channel.messages_unconfirmed)],
                  ]}
                />
              </Card>
            </div>
            <Consumers of={channel.consumer_details} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
