import { CircleCheck, CircleParking } from 'lucide';
import type { VNode } from 'preact';
import { hasTag } from '../api/client.js';
import { SLOWLY, usePoll } from '../api/poll.js';
import type { BrokerNode, Overview, Paged, Queue } from '../api/types.js';
import { href } from '../state/route.js';
import { bytes, count, duration, plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Card, Empty, Loaded, Notice, Page } from '../ui/basics.js';
import { DepthChart, RangePicker, RateChart, useSamples } from '../ui/chart.js';
import { byName } from '../ui/list.js';
import { Table } from '../ui/table.js';
import { Facts, FieldList, Stat } from '../ui/values.js';
import { useFailureQueues } from './parked/api.js';
import { QUEUE_FIGURES, QUEUE_NAME } from './queues.js';

function DeepestQueues({ vhost }: { vhost: string }): VNode {
  const columns = 'name,vhost,messages,messages_ready,messages_unacknowledged,consumers';
  const query = { page: 1, page_size: 5, sort: 'messages', sort_reverse: true, columns };
  const polled = usePoll<Paged<Queue>>(path`/queues/${vhost}`, { query, every: 4000 });
  return (
    <Card title={`Deepest queues in ${vhost}`}>
      <Loaded from={polled}>
        {({ items }) =>
          items[0]?.messages ? (
            <Table
              rows={items.filter((queue) => queue.messages)}
              rowKey={byName}
              columns={[QUEUE_NAME, ...QUEUE_FIGURES]}
            />
          ) : (
            <Empty icon={CircleCheck} title={`No backlog in ${vhost}`}>
              {items.length ? (
                'Every queue of this virtual host is empty.'
              ) : (
                <a href={href(['queues'])}>Declare your first queue</a>
              )}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function ParkedNotice({ vhost }: { vhost: string }): VNode | null {
  const parked = useFailureQueues(vhost, SLOWLY).data?.reduce((sum, queue) => sum + queue.messages, 0);
  return parked ? (
    <Notice tone="warn" icon={CircleParking}>
      {plural(parked, 'message')} in {vhost} {parked === 1 ? 'is' : 'are'} parked.{' '}
      <a href={href(['parked'])}>See the errors</a>
    </Notice>
  ) : null;
}

function alarmsOf({ name, mem_alarm, disk_free_alarm }: BrokerNode): string[] {
  return [...(mem_alarm ? [`${name} is low on memory`] : []), ...(disk_free_alarm ? [`${name} is low on disk`] : [])];
}

function Summary({ vhost, overview }: { vhost: string; overview: Overview }): VNode {
  const nodes =
    usePoll<BrokerNode[]>(hasTag('administrator', 'monitoring') ? '/nodes' : null, { every: SLOWLY }).data ?? [];
  const node = nodes.length === 1 ? nodes[0] : undefined;
  const totals = overview.object_totals;
  const listeners = Object.fromEntries(
    (overview.listeners ?? []).map(({ protocol, ip_address, port }) => [
      protocol,
      `${ip_address.includes(':') ? `[${ip_address}]` : ip_address}:${port}`,
    ]),
  );
  return (
    <>
      {(overview.alarms?.map(({ reason }) => reason) ?? nodes.flatMap(alarmsOf)).map((reason) => (
        <Notice key={reason} tone="bad">
          <strong>Publishers are blocked:</strong> {reason}
        </Notice>
      ))}
      <ParkedNotice vhost={vhost} />
      <div class="stats">
        <Stat label="Exchanges" tone="exchange" value={count(totals?.exchanges)} to={href(['exchanges'])} />
        <Stat label="Queues" tone="queue" value={count(totals?.queues)} to={href(['queues'])} />
        <Stat label="Consumers" tone="consumer" value={count(totals?.consumers)} to={href(['topology'])} />
        <Stat label="Connections" value={count(totals?.connections)} to={href(['connections'])} />
        <Stat label="Channels" value={count(totals?.channels)} to={href(['channels'])} />
      </div>
      <div class="columns">
        <RateChart of={overview.message_stats} />
        <DepthChart of={overview.queue_totals} />
        <DeepestQueues vhost={vhost} />
        <Card title="Broker">
          <Facts
            rows={[
              ['Version', `${overview.product_name} ${overview.product_version}`],
              ['Nodes', nodes.length > 1 ? nodes.map(byName).join(', ') : undefined],
              ['Running for', node?.uptime && duration(node.uptime)],
              ['Memory', node && bytes(node.mem_used)],
              [
                'For messages',
                node?.mem_limit && node.mem_messages !== undefined
                  ? `${bytes(node.mem_messages)} of ${bytes(node.mem_limit)}`
                  : undefined,
              ],
              ['Listening on', overview.listeners && <FieldList of={listeners} />],
            ]}
          />
        </Card>
      </div>
    </>
  );
}

export function OverviewPage({ vhost }: { vhost: string }): VNode {
  const polled = usePoll<Overview>('/overview', { query: useSamples('lengths', 'msg_rates') });
  const lead = hasTag('administrator', 'monitoring')
    ? 'Totals and charts cover every virtual host.'
    : 'Totals and charts cover the virtual hosts that you may enter, and your own connections.';
  return (
    <Page title="Overview" lead={lead} actions={<RangePicker longest={3600} />}>
      <Loaded from={polled}>{(overview) => <Summary vhost={vhost} overview={overview} />}</Loaded>
    </Page>
  );
}
