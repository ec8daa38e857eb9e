import { Cable, Unplug } from 'lucide';
import type { VNode } from 'preact';
import { change } from '../api/client.js';
import { CLIENT_COLUMNS, clientName } from '../api/names.js';
import { usePoll } from '../api/poll.js';
import type { Channel, Connection } from '../api/types.js';
import { href, listHref, navigate } from '../state/route.js';
import { bytes, time } from '../text/format.js';
import { path } from '../text/url.js';
import { Button, Card, Empty, Loaded, Page } from '../ui/basics.js';
import { Chart, RangePicker, useSamples } from '../ui/chart.js';
import { confirmFirst } from '../ui/dialog.js';
import { byName, PagedList, WholeList } from '../ui/list.js';
import type { Column } from '../ui/table.js';
import { Count, Facts, FieldList, State } from '../ui/values.js';
import { CHANNEL_COLUMNS, NO_CHANNELS } from './channels.js';
import { ClientLink, clientScope } from './consumers.js';

function protocolOf({ protocol, ssl }: Connection): string {
  return `${protocol}${ssl ? ' over TLS' : ''}`;
}

function byteRate(value?: number): string {
  return `${bytes(value)}/s`;
}

const COLUMNS: Column<Connection>[] = [
  { title: 'Connection', sort: 'name', cell: (row) => <ClientLink section="connections" name={row.name} /> },
  { title: 'Client', cell: clientName },
  { title: 'User', sort: 'user', minor: true, cell: (row) => row.user },
  { title: 'Vhost', sort: 'vhost', minor: true, cell: (row) => row.vhost },
  { title: 'Protocol', sort: 'protocol', minor: true, cell: (row) => <span class="muted">{protocolOf(row)}</span> },
  { title: 'State', sort: 'state', minor: true, cell: (row) => <State of={row.state} /> },
  { title: 'Channels', sort: 'channels', numeric: true, minor: true, cell: (row) => <Count of={row.channels} /> },
  {
    title: 'From client',
    sort: 'recv_oct_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => byteRate(row.recv_oct_details?.rate),
  },
  {
    title: 'To client',
    sort: 'send_oct_details.rate',
    numeric: true,
    minor: true,
    cell: (row) => byteRate(row.send_oct_details?.rate),
  },
];

export function ConnectionsPage(): VNode {
  const empty = (
    <Empty icon={Cable} title="No connection that you may see">
      AMQP and STOMP clients appear here. The <a href={href([''])}>overview</a> lists the ports to connect to.
    </Empty>
  );
  return (
    <Page title="Connections" lead={clientScope()}>
      <PagedList
        noun="connections"
        path="/connections"
        fields={`ssl,${CLIENT_COLUMNS}`}
        textOf={(row) => `${row.name} ${clientName(row)} ${row.user}`}
        columns={COLUMNS}
        empty={empty}
      />
    </Page>
  );
}

function close(connection: Connection): void {
  const { name } = connection;
  confirmFirst({
    title: `Close this connection of ${clientName(connection) || connection.user}?`,
    verb: 'Close',
    effect: `${name} loses its exclusive queues, and its unacked messages are requeued. The client may connect again.`,
    run: async () => {
      await change('DELETE', path`/connections/${name}`);
      navigate(listHref('connections'));
      return 'Closed the connection.';
    },
  });
}

function Detail({ connection }: { connection: Connection }): VNode {
  const channels = usePoll<Channel[]>(path`/connections/${connection.name}/channels`);
  const { capabilities: _capabilities, ...client } = connection.client_properties ?? {};
  return (
    <>
      <div class="columns">
        <Chart
          title="Traffic"
          format={byteRate}
          actions={<RangePicker />}
          series={[
            { label: 'From client', tone: 'exchange', details: connection.recv_oct_details },
            { label: 'To client', tone: 'queue', details: connection.send_oct_details },
          ]}
        />
        <Card title="Details">
          <Facts
            rows={[
              ['User', connection.user],
              ['Virtual host', connection.vhost],
              ['Protocol', protocolOf(connection)],
              ['Connected', time(connection.connected_at)],
              ['Heartbeat', connection.timeout ? `${connection.timeout} s` : 'off'],
              ['Client', <FieldList key="client" of={client} />],
            ]}
          />
        </Card>
      </div>
      <Loaded from={channels}>
        {(rows) => (
          <WholeList noun="channels" rows={rows} rowKey={byName} columns={CHANNEL_COLUMNS} empty={NO_CHANNELS} />
        )}
      </Loaded>
    </>
  );
}

export function ConnectionPage({ name }: { name: string }): VNode {
  const polled = usePoll<Connection>(path`/connections/${name}`, { query: useSamples('data_rates') });
  const { data } = polled;
  const lead = data && (
    <>
      <State of={data.state} /> {clientName(data)}
    </>
  );
  const actions = data && (
    <Button kind="danger" icon={Unplug} onClick={() => close(data)}>
      Close connection
    </Button>
  );
  return (
    <Page title={name} parent={['Connections', 'connections']} lead={lead} actions={actions}>
      <Loaded from={polled} missing="This connection is not open">
        {(connection) => <Detail connection={connection} />}
      </Loaded>
    </Page>
  );
}
