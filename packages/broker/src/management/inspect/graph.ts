import { countIn, type Query } from '../http/listing.js';
import { holdsDelayCopies, withoutDelayParts } from './delay-parts.js';
import { groupedBy, type Outline, type OutlineBinding, type OutlineConsumer, type OutlineQueue } from './outline.js';

/** For each queue that the limit allows, so that one busy node cannot make the answer huge. */
const LINKS_A_NODE = 10;
const BINDINGS_A_LINK = 20;

type NodeId = `${'queue' | 'exchange'}:${string}`;
type Link = readonly [from: NodeId, to: NodeId];

const endsOf = ({ source, destination_type, destination }: OutlineBinding): Link => [
  `exchange:${source}`,
  `${destination_type}:${destination}`,
];
const nameIn = (id: NodeId): string => id.slice(id.indexOf(':') + 1);
const depth = ({ ready, unacked }: OutlineQueue): number => ready + unacked;

/** Where its dead letters go. */
function outletOf(queue: OutlineQueue): NodeId | undefined {
  const { deadLetterExchange: exchange, deadLetterRoutingKey: key } = queue.settings;
  if (exchange === undefined || holdsDelayCopies(queue)) return undefined;
  if (exchange !== '') return `exchange:${exchange}`;
  return key === undefined ? undefined : `queue:${key}`;
}

function fallbacksOf({ queues, exchanges }: Pick<Outline, 'queues' | 'exchanges'>): Link[] {
  const links: Link[] = [];
  for (const queue of queues) {
    const outlet = outletOf(queue);
    if (outlet) links.push([`queue:${queue.name}`, outlet]);
  }
  for (const { name, alternate_exchange: to } of exchanges) if (to) links.push([`exchange:${name}`, `exchange:${to}`]);
  return links;
}

function withNeighbours(nodes: NodeId[], links: Link[]): Set<NodeId> {
  const centres = new Set(nodes);
  return new Set([...nodes, ...links.filter(([from, to]) => centres.has(from) || centres.has(to)).flat()]);
}

/** The part of a vhost that the query asks for, small enough to draw. */
export function graphOf(whole: Outline, consumersOf: (queue: string) => OutlineConsumer[], query: Query): object {
  const { name = '', exact } = query;
  const outline = withoutDelayParts(whole, name);
  const limit = countIn(query, 'limit', 200, 2000);
  const bound = outline.bindings.map(endsOf);
  const links = [...bound, ...fallbacksOf(outline)];
  const linked = new Set(links.flat());
  const existing = new Set<NodeId>([
    ...outline.exchanges.map(({ name }): NodeId => `exchange:${name}`),
    ...outline.queues.map(({ name }): NodeId => `queue:${name}`),
  ]);
  const drawable = [...existing].filter((id) => !/^exchange:(amq\.|$)/.test(id) || linked.has(id));
  const closest = withNeighbours(name ? [`queue:${name}`, `exchange:${name}`] : [], links);
  const text = name.toLowerCase();
  const matching = drawable.filter((id) => nameIn(id).toLowerCase().includes(text));
  const wanted = !name ? new Set(drawable) : exact ? closest : withNeighbours(matching, links);
  const rank = (id: NodeId): number => (closest.has(id) ? 1 + Number(nameIn(id) === name) : 0);

  const allQueues = outline.queues
    .map((queue) => ({ queue, id: `queue:${queue.name}` as const }))
    .filter(({ id }) => wanted.has(id))
    .map(({ queue, id }) => ({ queue, rank: rank(id) }))
    .sort((a, b) => b.rank - a.rank || depth(b.queue) - depth(a.queue) || b.queue.consumers - a.queue.consumers);
  const queues = allQueues.slice(0, limit).map(({ queue }) => queue);
  const queueIds = queues.map((queue): NodeId => `queue:${queue.name}`);
  const near = withNeighbours(queueIds, links);
  const weight = (exchange: string): number =>
    2 * rank(`exchange:${exchange}`) + Number(near.has(`exchange:${exchange}`));
  const allExchanges = outline.exchanges.filter((exchange) => wanted.has(`exchange:${exchange.name}`));
  const exchanges = allExchanges.sort((a, b) => weight(b.name) - weight(a.name)).slice(0, limit);

  const shown = new Set<NodeId>([...queueIds, ...exchanges.map((exchange): NodeId => `exchange:${exchange.name}`)]);
  const between = outline.bindings.filter((_, index) => bound[index]?.every((end) => shown.has(end)));
  const parallels = [...groupedBy(between, (binding) => JSON.stringify(endsOf(binding))).values()];
  const consumers = queues.flatMap((queue) => (queue.consumers > 0 ? consumersOf(queue.name) : []));
  const most = limit * LINKS_A_NODE;
  return {
    exchanges,
    queues: queues.map(queueJson),
    bindings: parallels
      .slice(0, most)
      .flatMap((all) => all.slice(0, BINDINGS_A_LINK).map((binding) => ({ ...binding, parallel: all.length }))),
    consumers: consumers.slice(0, most),
    missing: [...new Set(fallbacksOf({ queues, exchanges }).map(([, to]) => to))]
      .filter((id) => !existing.has(id))
      .map((id) => ({ type: id.slice(0, id.indexOf(':')), name: nameIn(id) })),
    omitted_links: Math.max(0, parallels.length - most) + Math.max(0, consumers.length - most),
    total_queues: outline.queues.length,
    total_exchanges: outline.exchanges.length,
    truncated:
      shown.size < allQueues.length + allExchanges.length || Math.max(parallels.length, consumers.length) > most,
  };
}

function queueJson({ name, type, ready, unacked, consumers, rateIn, rateOut, settings }: OutlineQueue): object {
  return {
    name,
    type,
    messages_ready: ready,
    messages_unacknowledged: unacked,
    consumers,
    rate_in: rateIn,
    rate_out: rateOut,
    dead_letter_exchange: settings.deadLetterExchange ?? null,
    dead_letter_routing_key: settings.deadLetterRoutingKey ?? null,
  };
}
