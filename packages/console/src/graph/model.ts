import { AppWindow, CircleParking, Clock, type IconNode, Layers, Split, Unlink } from 'lucide';
import { isParkingQueue, queueServedBy } from '#conventions';
import type { Binding, Topology, Trace } from '../api/types.js';
import { exchangeHref, href, queueHref } from '../state/route.js';
import { compact, duration, exchangeName, exchangeType, fieldValue, plural, rate } from '../text/format.js';
import { visible } from '../text/names.js';
import type { Tone } from '../ui/basics.js';

export interface GraphNode {
  id: string;
  name: string;
  detail: string;
  link: string;
  icon: IconNode;
  tone: Tone;
  /** A depth, shown at the node's right. */
  figure?: string;
  dim?: boolean;
}

export interface GraphEdge {
  from: string;
  to: string;
  labels: string[];
  /** How many bindings it stands for, where that is more than its labels. */
  count?: number;
  /** `flowing` has traffic; `fallback` is taken only on failure; `missed` did not match; `broken` leads nowhere. */
  style: 'idle' | 'flowing' | 'fallback' | 'missed' | 'broken';
}

export interface Graph {
  nodes: GraphNode[];
  edges: GraphEdge[];
  /** Links to consumers that are not drawn. */
  omitted?: number;
}

// Layout time grows faster than the number of edges, and a denser picture says nothing.
export const MAX_EDGES = 400;
const MAX_CLIENTS = 50;
// A trace draws its matches first, and misses only while there is room. Its tables have the rest.
const TRACED_MATCHES = 12;
const TRACED_MISSES = 6;

export const WHEN_FULL: Record<Trace['full'][number]['outcome'], string> = {
  refuses: 'is full, and refuses it',
  drops: 'has no room, and drops it',
  'dead-letters': 'is full, and dead-letters it',
  'takes-and-drops-oldest': 'is full, and drops its oldest',
};

class GraphBuilder {
  private readonly nodes = new Map<string, GraphNode>();
  private readonly edges = new Map<string, GraphEdge>();

  private readonly missing = new Set<string>();

  constructor(private readonly vhost: string) {}

  /** Call it before anything is connected. */
  lacks(type: Binding['destination_type'], name: string): void {
    const more = { detail: 'does not exist', icon: Unlink, tone: 'bad' } as const;
    this.missing.add(`${type}:${name}`);
    if (type === 'queue') this.queue(name, more);
    else this.exchange(name, type, more);
  }

  add(node: GraphNode): void {
    if (this.nodes.get(node.id)?.dim !== undefined && node.dim) return;
    this.nodes.set(node.id, node);
  }

  exchange(name: string, type: string, more: Partial<GraphNode>): void {
    const icon = type === 'x-delayed-message' ? Clock : Split;
    const link = exchangeHref(this.vhost, name);
    this.add({
      id: `exchange:${name}`,
      name: exchangeName(name),
      detail: exchangeType(type),
      link,
      icon,
      tone: 'exchange',
      ...more,
    });
  }

  queue(name: string, more: Partial<GraphNode>): void {
    this.add({
      id: `queue:${name}`,
      name: visible(name),
      detail: 'queue',
      link: queueHref(this.vhost, name),
      icon: Layers,
      tone: 'queue',
      ...more,
    });
  }

  /** Several bindings between two nodes make one edge. */
  connect(from: string, to: string, label: string, style: GraphEdge['style'], count?: number): void {
    const key = JSON.stringify([from, to]);
    const edge = this.edges.get(key) ?? { from, to, labels: [], style, count };
    if (this.missing.has(to)) edge.style = 'broken';
    if (label && (style !== 'missed' || edge.style === 'missed')) edge.labels.push(label);
    this.edges.set(key, edge);
  }

  /** In a fixed order, so that the picture stays put when only the figures change. */
  build(): Graph {
    const sorted = <T>(map: Map<string, T>): T[] =>
      [...map].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, value]) => value);
    const edges = sorted(this.edges).filter(
      ({ from, to }) => from !== to && this.nodes.has(from) && this.nodes.has(to),
    );
    return { nodes: sorted(this.nodes), edges };
  }
}

function bindingLabel(binding: Omit<Binding, 'source'>): string {
  const headers = Object.entries(binding.arguments ?? {}).filter(([name]) => name !== 'x-match');
  return binding.routing_key || headers.map(([name, value]) => `${name}=${fieldValue(value)}`).join(' ');
}

function addQueue(graph: GraphBuilder, vhost: string, queue: Topology['queues'][number]): void {
  const { name, rate_in, rate_out, consumers, dead_letter_exchange: exchange, dead_letter_routing_key: key } = queue;
  const depth = queue.messages_ready + queue.messages_unacknowledged;
  const figure = compact(depth);
  if (isParkingQueue(name)) {
    const link = href(['parked'], { vhost, queue: name });
    graph.queue(name, { figure, link, detail: 'parked messages', icon: CircleParking, tone: depth ? 'bad' : 'plain' });
    const served = queueServedBy(name);
    if (served !== undefined) graph.connect(`queue:${served}`, `queue:${name}`, '', 'fallback');
  } else {
    const atRest = consumers ? 'idle' : 'no consumer';
    graph.queue(name, { figure, detail: rate_in || rate_out ? `in ${rate(rate_in)} · out ${rate(rate_out)}` : atRest });
  }
  if (exchange || (exchange === '' && key !== null))
    graph.connect(`queue:${name}`, exchange ? `exchange:${exchange}` : `queue:${key}`, 'dead letters', 'fallback');
}

export function topologyGraph(vhost: string, topology: Topology): Graph {
  const graph = new GraphBuilder(vhost);
  for (const { type, name } of topology.missing) graph.lacks(type, name);
  const receiving = new Set<string>();
  for (const { name, type, rate_in, delayed, alternate_exchange } of topology.exchanges) {
    const detail = rate_in ? `${exchangeType(type)} · ${rate(rate_in)}` : exchangeType(type);
    graph.exchange(name, type, { detail, figure: delayed ? compact(delayed) : undefined });
    if (alternate_exchange)
      graph.connect(`exchange:${name}`, `exchange:${alternate_exchange}`, 'alternate', 'fallback');
    if (rate_in) receiving.add(`exchange:${name}`);
  }
  for (const queue of topology.queues) {
    addQueue(graph, vhost, queue);
    if (queue.rate_in) receiving.add(`queue:${queue.name}`);
  }
  for (const binding of topology.bindings) {
    const [from, to] = [`exchange:${binding.source}`, `${binding.destination_type}:${binding.destination}`];
    const style = receiving.has(from) && receiving.has(to) ? 'flowing' : 'idle';
    graph.connect(from, to, bindingLabel(binding), style, binding.parallel);
  }

  // The instances of one application share a name, and so a node.
  const draining = new Set(topology.queues.filter((queue) => queue.rate_out).map((queue) => queue.name));
  const clients = new Map<string, number>();
  let omitted = 0;
  for (const { queue, connection_name, client_name } of topology.consumers) {
    const name = client_name || connection_name;
    if (!clients.has(name) && clients.size === MAX_CLIENTS) {
      omitted++;
      continue;
    }
    const consumers = (clients.get(name) ?? 0) + 1;
    clients.set(name, consumers);
    const link = href(['connections', connection_name]);
    graph.add({
      id: `client:${name}`,
      name,
      detail: plural(consumers, 'consumer'),
      link,
      icon: AppWindow,
      tone: 'consumer',
    });
    graph.connect(`queue:${queue}`, `client:${name}`, '', draining.has(queue) ? 'flowing' : 'idle');
  }
  return { ...graph.build(), omitted };
}

export function traceGraph(vhost: string, trace: Trace): Graph {
  const graph = new GraphBuilder(vhost);
  for (const step of trace.steps) graph.exchange(step.exchange, step.type, { dim: false });
  for (const { exchange, via, from, bindings } of trace.steps) {
    if (via === 'alternate') graph.connect(`exchange:${from}`, `exchange:${exchange}`, 'alternate', 'flowing');
    for (const binding of bindings.filter(({ matched }, index) => index < (matched ? TRACED_MATCHES : TRACED_MISSES))) {
      const { destination, destination_type, matched } = binding;
      const full = trace.full.find(({ name }) => name === destination);
      const reached: Partial<GraphNode> = full
        ? { detail: WHEN_FULL[full.outcome], tone: 'bad' }
        : { detail: trace.delay ? `gets a copy in ${duration(trace.delay)}` : 'gets a copy' };
      if (destination_type === 'queue')
        graph.queue(destination, matched ? { dim: false, ...reached } : { dim: true, detail: 'not reached' });
      else graph.exchange(destination, 'not reached', { dim: true });
      graph.connect(
        `exchange:${exchange}`,
        `${destination_type}:${destination}`,
        bindingLabel(binding),
        matched ? 'flowing' : 'missed',
      );
    }
  }
  return graph.build();
}
