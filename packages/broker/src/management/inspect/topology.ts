import type { Binding, Exchange } from '../../model/exchange.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Vhost } from '../../model/vhost.js';
import type { Api } from '../http/api.js';
import { renderer } from '../http/listing.js';
import type { Statistics } from '../stats/statistics.js';
import { bindingRule } from '../views/bindings.js';
import { clientName } from '../views/connections.js';

type Node = Queue | Exchange;

/** For each node that the limit allows, so that one busy node cannot make the answer huge. */
const EDGES_A_NODE = 10;

export function topologyRoutes(api: Api): void {
  const { statistics } = api.management;

  api.get('/api/springhare/topology/:vhost', (call) => {
    const vhost = call.vhost();
    const limit = call.count('limit', 200, 2000);
    const nodes = call.query.name ? around(vhost, call.query.name.toLowerCase()) : everything(vhost);
    const allQueues = nodes.filter((node) => node.kind === 'queue');
    const queues = allQueues
      .sort((a, b) => depth(b) - depth(a) || b.consumers.all.size - a.consumers.all.size)
      .slice(0, limit);
    const feeders = new Set(queues.flatMap(({ incoming }) => Array.from(incoming, ({ from }) => from)));
    const allExchanges = nodes.filter((node) => node.kind === 'exchange');
    const exchanges = allExchanges.sort((a, b) => Number(feeders.has(b)) - Number(feeders.has(a))).slice(0, limit);

    const shown = new Set<Node>([...queues, ...exchanges]);
    const bindings = [...shown].flatMap(({ incoming }) => [...incoming].filter(({ from }) => shown.has(from)));
    const consumers = queues.flatMap((queue) => [...queue.consumers.all]);
    const edges = limit * EDGES_A_NODE;
    return {
      exchanges: exchanges.map((exchange) => exchangeJson(exchange, statistics)),
      queues: queues.map((queue) => queueJson(queue, statistics)),
      bindings: bindings.slice(0, edges).map(renderer<Binding>({ source: ({ source }) => source, ...bindingRule }, {})),
      consumers: consumers.slice(0, edges).map(({ queue, tag, channel, prefetch }) => ({
        queue: queue.name,
        consumer_tag: tag,
        connection_name: channel.session.name,
        client_name: clientName(channel.session) ?? null,
        prefetch_count: prefetch,
      })),
      total_queues: vhost.queues.size,
      total_exchanges: vhost.exchanges.size,
      truncated: shown.size < nodes.length || bindings.length > edges || consumers.length > edges,
    };
  });
}

function depth(queue: Queue): number {
  return queue.messageCount + queue.unackedCount;
}

function everything({ exchanges, queues }: Vhost): Node[] {
  const used = ({ name, bindings, incoming }: Exchange): boolean =>
    name !== '' && (!name.startsWith('amq.') || bindings.size + incoming.size > 0);
  return [...[...exchanges.values()].filter(used), ...queues.values()];
}

function around(vhost: Vhost, text: string): Node[] {
  const matches = everything(vhost).filter(({ name }) => name.toLowerCase().includes(text));
  return [...new Set([...matches, ...matches.flatMap(neighbours)])];
}

function neighbours(node: Node): Node[] {
  const outlet = node.kind === 'queue' ? node.settings.deadLetterExchange : node.alternate;
  const fallback = outlet ? node.vhost.exchanges.get(outlet) : undefined;
  const targets = node.kind === 'queue' ? [] : Array.from(node.bindings.values(), ({ to }) => to);
  return [...Array.from(node.incoming, ({ from }) => from), ...targets, ...(fallback ? [fallback] : [])];
}

function exchangeJson(exchange: Exchange, { exchangeFlow }: Statistics): object {
  return {
    name: exchange.name,
    type: exchange.definition.type,
    internal: exchange.definition.internal,
    alternate_exchange: exchange.alternate ?? null,
    rate_in: exchangeFlow.rate(exchange, 'publish_in'),
    rate_out: exchangeFlow.rate(exchange, 'publish_out'),
    delayed: exchange.delays?.size ?? 0,
  };
}

function queueJson(queue: Queue, { queueFlow }: Statistics): object {
  return {
    name: queue.name,
    type: queue.type,
    messages_ready: queue.messageCount,
    messages_unacknowledged: queue.unackedCount,
    consumers: queue.consumers.all.size,
    rate_in: queueFlow.rate(queue, 'publish'),
    rate_out: queueFlow.rate(queue, 'deliver_get'),
    dead_letter_exchange: queue.settings.deadLetterExchange ?? null,
  };
}
