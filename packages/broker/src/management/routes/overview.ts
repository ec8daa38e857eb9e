import { availableParallelism } from 'node:os';
import manifest from '#manifest' with { type: 'json' };
import { CLUSTER_NAME, RABBITMQ_VERSION } from '../../identity.js';
import type { Api } from '../http/api.js';
import type { Call } from '../http/call.js';
import { found } from '../http/errors.js';
import { renderer, type View } from '../http/listing.js';
import type { Management } from '../listen.js';
import { channelsOf, type Totals } from '../stats/statistics.js';
import { measured } from '../views/measured.js';

export function overviewRoutes(api: Api): void {
  const { management } = api;
  const { statistics, access } = management;
  const whoami = ({ user }: Call): object => ({ name: user, tags: access.users.get(user)?.settings.tags });

  api.get('/api/overview', (call) => {
    const totals = call.is('monitoring') ? statistics.total() : statistics.totalFor(call.user);
    return call.show(totals, overviewView(management, call));
  });
  api.get('/api/whoami', whoami);
  api.addUnsaved('POST', '/api/springhare/session', (call) => ({
    token: api.logins.tokens.open(api.logins.start(call.user)),
    ...whoami(call),
  }));
  api.addUnsaved('DELETE', '/api/springhare/session', (call) => api.logins.tokens.logOut(call.request));
  api.get('/api/version', () => RABBITMQ_VERSION);
  api.get('/api/cluster-name', () => ({ name: CLUSTER_NAME }));
  api.get('/api/extensions', () => []);
  api.for('monitoring').get('/api/nodes', (call) => call.list([management], nodeView));
  api
    .for('monitoring')
    .get('/api/nodes/:name', (call) =>
      call.show(found(call.param('name') === CLUSTER_NAME ? management : undefined), nodeView),
    );
}

function overviewView({ model, statistics, listeners }: Management, call: Call): View<Totals> {
  return {
    product_name: () => 'Springhare',
    product_version: () => manifest.version,
    rabbitmq_version: () => RABBITMQ_VERSION,
    management_version: () => RABBITMQ_VERSION,
    cluster_name: () => CLUSTER_NAME,
    node: () => CLUSTER_NAME,
    rates_mode: () => 'basic',
    disable_stats: () => false,
    default_queue_type: () => 'classic',
    exchange_types: () =>
      Array.from(model.exchangeTypes.values(), ({ name, description = '' }) => ({ name, description, enabled: true })),
    listeners: () =>
      listeners.map(({ protocol, host, port }) => ({
        node: CLUSTER_NAME,
        protocol,
        ip_address: host,
        port,
        tls: protocol === 'amqp/ssl',
      })),
    alarms: () => Array.from(model.alarms, ([resource, reason]) => ({ resource, reason })),
    message_stats: renderer(measured(statistics.totalFlow, call.query, 'msg_rates'), {}),
    queue_totals: renderer(measured(statistics.totalDepth, call.query, 'lengths'), {}),
    object_totals: () => {
      const vhosts = call.knownVhosts();
      const monitors = call.is('monitoring');
      const connections = statistics.connections().filter(({ user }) => monitors || user === call.user);
      const channels = channelsOf(connections);
      return {
        connections: connections.length,
        channels: channels.length,
        consumers: channels.reduce((sum, { consumers }) => sum + consumers.size, 0),
        exchanges: vhosts.reduce((sum, { exchanges }) => sum + exchanges.size, 0),
        queues: vhosts.reduce((sum, { queues }) => sum + queues.size, 0),
      };
    },
  };
}

const nodeView: View<Management> = {
  name: () => CLUSTER_NAME,
  type: ({ model }) => (model.store ? 'disc' : 'ram'),
  running: () => true,
  partitions: () => [],
  os_pid: () => String(process.pid),
  processors: availableParallelism,
  uptime: ({ statistics }) => Date.now() - statistics.startedAt,
  mem_used: () => process.memoryUsage.rss(),
  mem_messages: ({ model }) => model.memory.used,
  mem_limit: ({ model }) => model.limits.memoryLimit,
  mem_alarm: ({ model }) => model.alarms.has('memory'),
  disk_free_alarm: ({ model }) => model.alarms.has('disk'),
};
