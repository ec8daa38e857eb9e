import { Eraser, Inbox, Trash2, Waypoints } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../api/client.js';
import { usePoll } from '../api/poll.js';
import type { Message, Queue } from '../api/types.js';
import { GetMessages } from '../messages/get.js';
import { MessagePages } from '../messages/message-list.js';
import { PublishButton } from '../messages/publish.js';
import { href, navigate, useRoute } from '../state/route.js';
import { bytes, count, plural } from '../text/format.js';
import { path } from '../text/url.js';
import { Badge, Button, Card, Empty, LinkButton, Loaded, Page, Tabs } from '../ui/basics.js';
import { DepthChart, RangePicker, RateChart, useSamples } from '../ui/chart.js';
import { confirmFirst } from '../ui/dialog.js';
import { Facts, Features, FieldList } from '../ui/values.js';
import { Bindings } from './bindings.js';
import { Consumers } from './consumers.js';

function Actions({ queue }: { queue: Queue }): VNode {
  const { vhost, name, messages = 0, messages_ready = 0, consumers = 0 } = queue;
  const purge = (): void =>
    confirmFirst({
      title: `Purge ${name}?`,
      verb: 'Purge',
      effect: `Every ready message (${count(messages_ready)} just now) will be discarded. This cannot be undone.`,
      run: async () => {
        await change('DELETE', path`/queues/${vhost}/${name}/contents`);
        return `Purged ${name}.`;
      },
    });
  const remove = (): void =>
    confirmFirst({
      title: `Delete queue ${name}?`,
      verb: 'Delete',
      effect: `It has ${plural(messages, 'message')} and ${plural(consumers, 'consumer')}. Its messages and bindings go with it. This cannot be undone.`,
      run: async () => {
        await change('DELETE', path`/queues/${vhost}/${name}`);
        navigate(href(['queues'], { vhost }));
        return `Deleted ${name}.`;
      },
    });
  return (
    <>
      <LinkButton to={href(['topology'], { name })} icon={Waypoints}>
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
      rowKey={({ position }) => String(position)}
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
              { id: 'get', label: 'Get', content: <GetMessages vhost={vhost} queue={name} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
