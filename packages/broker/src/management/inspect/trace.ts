import type { Exchange } from '../../model/exchange.js';
import type { Message } from '../../model/message.js';
import type { Hop } from '../../model/routing.js';
import { withCopies } from '../../model/session/publish-checks.js';
import type { Api } from '../http/api.js';
import { renderer } from '../http/listing.js';
import { readMessage } from '../routes/message-body.js';
import { bindingRule, defaultBinding, type ListedBinding } from '../views/bindings.js';
import { whyDeadEnd, whyMatched, whyMissed } from './trace-reasons.js';

const MAX_BINDINGS = 200;
const MAX_DEAD_ENDS = 5;

export function traceRoutes(api: Api): void {
  api.addUnsaved('POST', '/api/springhare/trace/:vhost/:exchange', async (call) => {
    const { routing_key = '', headers = {} } = await call.body();
    const first = call.exchange();
    const asked = readMessage(first.name, {
      routing_key,
      properties: { headers },
      payload: '',
      payload_encoding: 'string',
    });
    const message = withCopies(asked);
    const { hops, destinations } = first.vhost.routing.trace(first, message);
    const arrivals = arrivalsOf(hops);
    const queues = first.definition.internal ? [] : destinations.map(({ name }) => name);
    return {
      routed: queues.length > 0,
      queues,
      reason: queues.length > 0 ? null : whyUnroutable(first, hops, message),
      steps: hops.map((hop) => ({
        exchange: hop.exchange.name,
        type: hop.exchange.definition.type,
        ...arrivals.get(hop.exchange.name),
        delayed: hop.delayed,
        total_bindings: hop.exchange.name === '' ? first.vhost.queues.size : hop.exchange.bindings.size,
        bindings: bindingsJson(hop, message),
      })),
    };
  });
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
