import { Eraser, Inbox, Trash2, Waypoints } from 'lucide';
import type { VNode } from 'preact';
import { change, isRabbitMq, read } from '../api/client.js';
import { usePoll } from '../api/poll.js';
import type { Message, Queue } from '../api/types.js';
import { GetMessages } from '../messages/get.js';
import { MessagePages } from '../messages/message-list.js';
import { PublishButton } from '../messages/publish.js';
import { href, listHref, navigate, useRoute } from '../state/route.js';
import { bytes, count, plural } from '../text/format.js';
import { visible } from '../text/names.js';
import { path, queryString } from '../text/url.js';
import { Absent } from '../ui/absent.js';
import { Badge, Button, Card, Empty, LinkButton, Loaded, Page, Tabs } from '../ui/basics.js';
import { DepthChart, RangePicker, RateChart, useSamples } from '../ui/chart.js';
import { confirmCounted } from '../ui/counted-dialog.js';
import { Facts, Features, FieldList } from '../ui/values.js';
import { Bindings } from './bindings.js';
import { Consumers } from './consumers.js';

const LATE_COUNT = 'Clients may hold more, since RabbitMQ counts those a few seconds late. ';

interface Contents {
  ready: number;
  unacked: number;
  consumers: number;
  /** Stands for the messages that were counted. */
  mark?: string;
}

function Actions({ queue: { vhost, name } }: { queue: Queue }): VNode {
  const contents = path`/springhare/contents/${vhost}/${name}`;
  const purge = (): void =>
    confirmCounted<Contents>({
      title: `Purge ${visible(name)}?`,
      verb: 'Purge',
      count: () => read(contents),
      effect: ({ ready, mark }) =>
        mark
          ? `${plural(ready, 'ready message')} will be discarded, and none that arrives from now on. This cannot be undone.`
          : `The first ${plural(ready, 'ready message')} will be discarded. If any of those leave before you confirm, newer ones take their places. This cannot be undone.`,
      run: async ({ ready, mark }) => {
        const { discarded } = await change<{ discarded: number }>(
          'DELETE',
          contents + queryString({ limit: ready, mark }),
        );
        const rest =
          discarded < ready ? ` The other ${count(ready - discarded)} had gone, or could not be reached.` : '';
        return `Discarded ${plural(discarded, 'message')}.${rest}`;
      },
    });
  const remove = (): void =>
    confirmCounted<Contents>({
      title: `Delete queue ${visible(name)}?`,
      verb: 'Delete',
      count: () => read(contents),
      size: ({ ready, unacked }) => ready + unacked,
      effect: ({ ready, unacked, consumers }) =>
        `It has ${plural(ready + unacked, 'message')} and ${plural(consumers, 'consumer')}. ${isRabbitMq() ? LATE_COUNT : ''}Its messages and bindings go with it. This cannot be undone.`,
      run: async () => {
        await change('DELETE', path`/queues/${vhost}/${name}`);
        navigate(listHref('queues'));
        return `Deleted ${visible(name)}.`;
      },
    });
  return (
    <>
      <LinkButton to={href(['topology'], { name, exact: true })} icon={Waypoints}>
        Graph
      </LinkButton>
      <Button kind="danger" icon={Eraser} onClick={purge}>
        Purge
      </Button>
      <Button kind="danger" icon={Trash2} onClick={remove}>
        Delete
      </Button>
      <PublishButton vhost={vhost} exchange="amq.default" queue={name} />
    </>
  );
}

function Summary({ queue }: { queue: Queue }): VNode {
  return (
    <>
      <div class="columns">
        <DepthChart of={queue} actions={<RangePicker />} />
        <RateChart of={queue.message_stats} />
      </div>
      <Card title="Details">
        <Facts
          rows={[
            ['Virtual host', queue.vhost],
            ['Size of bodies', bytes(queue.message_bytes)],
            ['Arguments', <FieldList key="arguments" of={queue.arguments} />],
            ['From its policy', queue.policy ? <FieldList of={queue.effective_policy_definition} /> : undefined],
          ]}
        />
      </Card>
    </>
  );
}

function Browser({ queue: { vhost, name, messages_unacknowledged: unacked } }: { queue: Queue }): VNode {
  if (isRabbitMq())
    return <Absent>RabbitMQ shows a message only by taking it from the queue, as the Get tab does.</Absent>;
  const empty = (
    <Empty icon={Inbox} title="No message is waiting">
      {unacked
        ? `Consumers are working on ${plural(unacked, 'message')}.`
        : 'Publish one and it appears here, unless a consumer takes it first.'}
    </Empty>
  );
  return (
    <MessagePages<Message & { position: number }>
      vhost={vhost}
      path={path`/springhare/messages/${vhost}/${name}`}
      caption="Ready messages in delivery order. Looking leaves the queue as it is."
      mark={({ position }) => `#${count(position + 1)}`}
      empty={empty}
    />
  );
}

export function QueuePage({ vhost, name }: { vhost: string; name: string }): VNode {
  const samples = useSamples('lengths', 'msg_rates');
  const polled = usePoll<Queue>(path`/queues/${vhost}/${name}`, { query: useRoute().query.tab ? {} : samples });
  const { data } = polled;
  const lead = data && (
    <>
      <Badge tone="queue">{data.type} queue</Badge> <Features of={data} />
    </>
  );
  return (
    <Page title={name} parent={['Queues', 'queues']} lead={lead} actions={data && <Actions queue={data} />}>
      <Loaded from={polled} missing="No such queue">
        {(queue) => (
          <Tabs
            tabs={[
              { id: 'overview', label: 'Overview', content: <Summary queue={queue} /> },
              {
                id: 'messages',
                label: `Messages · ${count(queue.messages_ready)}`,
                content: <Browser queue={queue} />,
              },
              { id: 'bindings', label: 'Bindings', content: <Bindings vhost={vhost} kind="queue" name={name} /> },
              {
                id: 'consumers',
                label: `Consumers · ${count(queue.consumers)}`,
                content: <Consumers of={queue.consumer_details} />,
              },
              { id: 'get', label: 'Get', content: <GetMessages queue={queue} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
