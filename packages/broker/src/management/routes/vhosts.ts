import { JsonObject, readVhost, refuseLimits } from '../../definitions/index.js';
import { CLUSTER_NAME } from '../../identity.js';
import type { Vhost } from '../../model/vhost.js';
import { type Api, created } from '../http/api.js';
import type { Query, View } from '../http/listing.js';
import type { Statistics, Totals } from '../stats/statistics.js';
import { measured, messageStats } from '../views/measured.js';

const PATH = '/api/vhosts/:vhost';

interface Row {
  readonly vhost: Vhost;
  readonly totals: Totals;
}

export function vhostRoutes(api: Api): void {
  const { model, access, statistics } = api.management;
  const administrator = api.for('administrator');
  const row = (vhost: Vhost): Row => ({ vhost, totals: statistics.totalOf(vhost) });

  api.get('/api/vhosts', (call) => call.list(call.knownVhosts().map(row), vhostView(statistics, call.query)));
  administrator.get(PATH, (call) => call.show(row(call.vhost()), vhostView(statistics, call.query)));
  administrator.put(PATH, async (call) => {
    const name = call.param('vhost');
    const body = await call.body();
    refuseLimits(new JsonObject(body));
    const existing = model.vhosts.get(name);
    call.requireExpected(existing !== undefined);
    const metadata = { default_queue_type: existing?.definition.defaultQueueType };
    model.addVhost(readVhost(new JsonObject({ metadata, ...body, name })));
    if (!existing) access.permissions.put({ user: call.user, vhost: name, configure: '.*', write: '.*', read: '.*' });
    return created(!existing);
  });
  administrator.delete(PATH, (call) => model.deleteVhost(call.vhost()));
}

function vhostView(statistics: Statistics, query: Query): View<Row> {
  const metadata = ({ vhost: { definition } }: Row): Record<string, unknown> => ({
    description: definition.description ?? '',
    tags: definition.tags ?? [],
    default_queue_type: definition.defaultQueueType ?? 'classic',
  });
  const totals: View<Totals> = {
    ...measured(statistics.totalDepth, query, 'lengths'),
    message_stats: messageStats(statistics.totalFlow, query),
  };
  return {
    name: ({ vhost }) => vhost.name,
    description: (row) => metadata(row).description,
    tags: (row) => metadata(row).tags,
    default_queue_type: (row) => metadata(row).default_queue_type,
    metadata,
    tracing: () => false,
    cluster_state: () => ({ [CLUSTER_NAME]: 'running' }),
    ...Object.fromEntries(Object.entries(totals).map(([name, read]) => [name, (row: Row) => read(row.totals)])),
  };
}
