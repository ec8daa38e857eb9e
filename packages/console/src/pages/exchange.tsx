import { Clock, Route, Trash2 } from 'lucide';
import type { VNode } from 'preact';
import { change, isRabbitMq } from '../api/client.js';
import { usePoll } from '../api/poll.js';
import type { Declared } from '../api/types.js';
import { LiveTail } from '../messages/live-tail.js';
import { PublishButton } from '../messages/publish.js';
import { href, listHref, navigate } from '../state/route.js';
import { exchangeName, exchangeType } from '../text/format.js';
import { path } from '../text/url.js';
import { Absent } from '../ui/absent.js';
import { Badge, Button, Card, LinkButton, Loaded, Page, Tabs } from '../ui/basics.js';
import { Chart, RangePicker, useSamples } from '../ui/chart.js';
import { confirmFirst } from '../ui/dialog.js';
import { Facts, Features, FieldList } from '../ui/values.js';
import { Bindings } from './bindings.js';

const NO_TAIL = (
  <Absent>
    Watching an exchange there takes a queue and bindings of its own, which <code>springhare tail</code> makes.
  </Absent>
);

function Actions({ exchange }: { exchange: Declared }): VNode {
  const { vhost, name, type, internal } = exchange;
  const delayed = type === 'x-delayed-message';
  const pending = isRabbitMq()
    ? 'Every delayed message that it holds is lost.'
    : 'The delayed messages that it holds are parked.';
  const remove = (): void =>
    confirmFirst({
      title: `Delete exchange ${exchangeName(name)}?`,
      verb: 'Delete',
      effect: `Its bindings go with it, and publishing to it will fail. Queues keep their messages. ${delayed ? pending : ''}`,
      run: async () => {
        await change('DELETE', path`/exchanges/${vhost}/${name}`);
        navigate(listHref('exchanges'));
        return `Deleted ${name}.`;
      },
    });
  return (
    <>
      {delayed && (
        <LinkButton to={href(['delayed'], { exchange: name })} icon={Clock}>
          Pending
        </LinkButton>
      )}
      <LinkButton to={href(['trace'], { exchange: name })} icon={Route}>
        Trace
      </LinkButton>
      {name && !name.startsWith('amq.') && (
        <Button kind="danger" icon={Trash2} onClick={remove}>
          Delete
        </Button>
      )}
      {!internal && <PublishButton vhost={vhost} exchange={name || 'amq.default'} delayed={delayed} />}
    </>
  );
}

function Summary({ exchange }: { exchange: Declared }): VNode {
  const { name, vhost, message_stats: stats } = exchange;
  return (
    <>
      <Chart
        title="Message rates"
        actions={<RangePicker />}
        series={[
          { label: 'In', tone: 'exchange', details: stats?.publish_in_details },
          { label: 'Out', tone: 'queue', details: stats?.publish_out_details },
        ]}
      />
      <Card title="Details">
        <Facts
          rows={[
            ['Virtual host', vhost],
            ['Routing', name ? undefined : 'Delivers to the queue whose name is the routing key.'],
            ['Arguments', <FieldList key="arguments" of={exchange.arguments} />],
          ]}
        />
      </Card>
    </>
  );
}

export function ExchangePage({ vhost, name }: { vhost: string; name: string }): VNode {
  const polled = usePoll<Declared>(path`/exchanges/${vhost}/${name}`, { query: useSamples('msg_rates') });
  const { data } = polled;
  const lead = data && (
    <>
      <Badge tone="exchange">{exchangeType(data.type)} exchange</Badge> <Features of={data} />
    </>
  );
  return (
    <Page
      title={exchangeName(name)}
      parent={['Exchanges', 'exchanges']}
      lead={lead}
      actions={data && <Actions exchange={data} />}
    >
      <Loaded from={polled} missing="No such exchange">
        {(exchange) => (
          <Tabs
            tabs={[
              { id: 'overview', label: 'Overview', content: <Summary exchange={exchange} /> },
              ...(exchange.name
                ? [
                    {
                      id: 'bindings',
                      label: 'Bindings',
                      content: <Bindings vhost={vhost} kind="exchange" name={name} />,
                    },
                  ]
                : []),
              {
                id: 'tail',
                label: 'Live tail',
                content: isRabbitMq() ? NO_TAIL : <LiveTail vhost={vhost} exchange={name} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
