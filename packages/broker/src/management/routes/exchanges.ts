import { JsonObject, readExchange } from '../../definitions/index.js';
import type { Exchange } from '../../model/exchange.js';
import { type Api, created } from '../http/api.js';
import type { Query, View } from '../http/listing.js';
import type { Statistics } from '../stats/statistics.js';
import { declaredView } from '../views/declared.js';
import { messageStats } from '../views/measured.js';

const PATH = '/api/exchanges/:vhost/:exchange';

export function exchangeRoutes(api: Api): void {
  const { statistics } = api.management;

  api.get('/api/exchanges/:vhost?', (call) => call.list(call.exchanges(), exchangeView(statistics, call.query)));
  api.get(PATH, (call) => call.show(call.exchange(), exchangeView(statistics, call.query)));
  api.put(PATH, async (call) => {
    const json = { type: 'direct', durable: false, ...(await call.body()), name: call.param('exchange') };
    const { topology, vhost } = call.session();
    const isNew = !vhost.exchanges.has(json.name);
    topology.declareExchange(readExchange(new JsonObject(json)));
    return created(isNew);
  });
  api.delete(PATH, (call) =>
    call.session().topology.deleteExchange(call.exchange().name, { ifUnused: call.query['if-unused'] === 'true' }),
  );
}

function exchangeView(statistics: Statistics, query: Query): View<Exchange> {
  return {
    ...declaredView,
    type: ({ definition }) => definition.type,
    internal: ({ definition }) => definition.internal,
    messages_delayed: ({ delays }) => delays?.size,
    message_stats: messageStats(statistics.exchangeFlow, query),
  };
}
