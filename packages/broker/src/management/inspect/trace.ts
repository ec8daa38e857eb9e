import { delayOf } from '../../model/delay/delay-header.js';
import type { Exchange } from '../../model/exchange.js';
import type { Message } from '../../model/message.js';
import type { Hop } from '../../model/routing.js';
import { withCopies } from '../../model/session/publish-checks.js';
import type { Api } from '../http/api.js';
import type { Body } from '../http/body.js';
import { renderer } from '../http/listing.js';
import { readMessage } from '../routes/message-body.js';
import { bindingRule, defaultBinding, type ListedBinding } from '../views/bindings.js';
import type { OutlineQueue } from './outline.js';
import { outlineOfQueue } from './own-outline.js';
import { whyDeadEnd, whyMatched, whyMissed } from './trace-reasons.js';

const MAX_BINDINGS = 200;
const MAX_DEAD_ENDS = 5;

/** `refuses` is for a broker that knows more than the counts tell. */
type TracedQueue = OutlineQueue & { readonly refuses?: boolean };

interface Trace {
  readonly [field: string]: unknown;
  readonly steps: readonly { readonly exchange: string }[];
}

export function traceRoutes(api: Api): void {
  api.addUnsaved('POST', '/api/springhare/trace/:vhost/:exchange', async (call) => {
    const body = await call.body();
    return traceFrom(call.exchange(), body, (name) => {
      const queue = call.vhost().queue(name);
      return { ...outlineOfQueue(queue, api.management.statistics), refuses: queue.isFullFor(0) };
    });
  });
}

/** What would become of a message that was published now. Nothing is published. */
export function traceFrom(first: Exchange, body: Body, queueNamed: (name: string) => TracedQueue): Trace {
  const { routing_key = '', headers = {} } = body;
  const asked = readMessage(first.name, {
    routing_key,
    properties: { headers },
    payload: '',
    payload_encoding: 'string',
  });
  const message = withCopies(asked);
  const { internal } = first.definition;
  const { hops, destinations } = internal ? { hops: [], destinations: [] } : first.vhost.routing.trace(first, message);
  const arrivals = arrivalsOf(hops);
  const reached = destinations.map(({ name, kind }) => ({
    name,
    outcome: kind === 'queue' ? outcomeIn(queueNamed(name)) : 'takes',
  }));
  const queues = reached.filter(({ outcome }) => outcome.startsWith('takes')).map(({ name }) => name);
  const delay = Math.max(0, delayOf(message) || 0);
  const isDelayed = hops.some(({ delayed }) => delayed);
  const noQueue = (): string =>
    reached.length > 0 ? 'Every queue that it matches is full.' : whyUnroutable(first, hops, message);
  return {
    routed: queues.length > 0,
    queues,
    full: reached.filter(({ outcome }) => outcome !== 'takes'),
    reason: queues.length > 0 ? null : noQueue(),
    delay: isDelayed ? delay : 0,
    delay_ignored: delay > 0 && !isDelayed && !internal,
    steps: hops.map((hop) => ({
      exchange: hop.exchange.name,
      type: hop.exchange.definition.type,
      ...arrivals.get(hop.exchange.name),
      delayed: hop.delayed,
      total_bindings: hop.exchange.name === '' ? first.vhost.queues.size : hop.exchange.bindings.size,
      bindings: bindingsJson(hop, message),
    })),
  };
}

function outcomeIn({ type, ready, readyBytes, settings, refuses }: TracedQueue): string {
  const { maxLength, maxBytes, overflow, deadLetterExchange } = settings;
  if (refuses) return 'refuses';
  // A quorum queue that refuses takes one message more first.
  const coming = type === 'quorum' && overflow !== 'drop-head' ? 0 : 1;
  if (ready + coming <= maxLength && readyBytes + coming <= maxBytes) return 'takes';
  if (overflow === 'drop-head') return ready === 0 ? 'drops' : 'takes-and-drops-oldest';
  return overflow === 'reject-publish-dlx' && deadLetterExchange !== undefined ? 'dead-letters' : 'refuses';
}

/** How the message first came to each exchange, by name. */
function arrivalsOf(hops: Hop[]): Map<string | undefined, { via: string; from: string | null }> {
  const arrivals = new Map([[hops[0]?.exchange.name, { via: 'publish', from: null as string | null }]]);
  for (const { exchange, bindings, alternate } of hops) {
    const onward = bindings.filter(({ to }) => to.kind === 'exchange').map(({ destination }) => destination);
    for (const name of alternate === undefined ? onward : [alternate]) {
      if (!arrivals.has(name))
        arrivals.set(name, { via: name === alternate ? 'alternate' : 'binding', from: exchange.name });
    }
  }
  return arrivals;
}

function bindingsJson({ exchange, bindings }: Hop, message: Message): object[] {
  const named = exchange.name === '' ? [message.routingKey, ...message.extraKeys] : [];
  const implied = named.flatMap((name) => exchange.vhost.queues.get(name) ?? []).map(defaultBinding);
  const matched = new Set<ListedBinding>([...implied, ...bindings]);
  const missed = [...exchange.bindings.values()].filter((binding) => !matched.has(binding));
  const render = renderer<ListedBinding>(
    {
      ...bindingRule,
      matched: (binding) => matched.has(binding),
      reason: (binding) => (matched.has(binding) ? whyMatched : whyMissed)(exchange, binding, message),
    },
    {},
  );
  return [...matched, ...missed].slice(0, MAX_BINDINGS).map(render);
}

function whyUnroutable(first: Exchange, hops: Hop[], message: Message): string {
  if (first.definition.internal) return `Exchange '${first.name}' is internal, so clients cannot publish to it.`;
  const deadEnds = hops.filter(({ bindings }) => bindings.length === 0).slice(0, MAX_DEAD_ENDS);
  return (
    deadEnds.map((hop) => whyDeadEnd(hop, message)).join(' ') ||
    'The exchanges lead only to each other, and to no queue.'
  );
}
