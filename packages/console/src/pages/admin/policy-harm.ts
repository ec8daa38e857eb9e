import { type JsonNumber, patternMatches, stringifyExactJson } from '#conventions';
import { find, read, request } from '../../api/client.js';
import type { Named, Queue, Trace } from '../../api/types.js';
import type { Fields } from '../../text/fields.js';
import { plural } from '../../text/format.js';
import { path } from '../../text/url.js';

export interface Policy extends Named {
  pattern: string;
  'apply-to': string;
  priority: number | JsonNumber;
  definition: Fields;
}

const LIMITS = ['max-length', 'max-length-bytes', 'message-ttl', 'expires'];
const COLUMNS = 'name,type,arguments,policy,consumers,messages_ready,message_bytes_ready,effective_policy_definition';
const NAMED = 3;

/** A pattern that only the broker can read is taken to match, so that the user is asked. */
function matches({ pattern, 'apply-to': target }: Policy, { name, type }: Queue): boolean {
  return ['all', 'queues', `${type}_queues`].includes(target) && (patternMatches(pattern, name) ?? true);
}

/** The most ready messages that the queue would give up under the policy. Only a limit that is lowered counts. */
function excessOf(queue: Queue, definition: Fields): { overflow: number; all: number } {
  const { messages_ready: ready = 0, message_bytes_ready: bytes = 0, arguments: args = {} } = queue;
  const lowered = (key: string): number => {
    const before = Math.min(
      Number(args[`x-${key}`] ?? Infinity),
      Number(queue.effective_policy_definition?.[key] ?? Infinity),
    );
    return Number(definition[key]) < before ? Number(definition[key]) : Infinity;
  };
  const [own, given] = [args['x-overflow'], definition.overflow];
  const mode = String((queue.type === 'quorum' ? (given ?? own) : (own ?? given)) ?? 'drop-head');
  const drops = mode === 'drop-head' || (mode === 'reject-publish-dlx' && queue.type === 'quorum');
  const limit = (key: string): number => Number(definition[key] ?? Infinity);
  const overLimit = Math.max(
    0,
    ready - limit('max-length'),
    Math.ceil(ready * (1 - limit('max-length-bytes') / bytes)) || 0,
  );
  const overflow = lowered('message-ttl') < Infinity ? ready : drops ? overLimit : 0;
  return { overflow, all: lowered('expires') < Infinity && !queue.consumers ? ready : 0 };
}

async function whyLost(vhost: string, exchange: unknown, key: unknown): Promise<string | undefined> {
  if (typeof exchange !== 'string') return 'no dead-letter exchange is set';
  if (exchange === '')
    return (await find(path`/queues/${vhost}/${String(key)}`)) ? undefined : 'its dead-letter key names no queue';
  if (!(await find(path`/exchanges/${vhost}/${exchange}`)))
    return `the dead-letter exchange ${exchange} does not exist`;
  const bindings = await read<unknown[]>(path`/exchanges/${vhost}/${exchange}/bindings/source`);
  if (bindings.length === 0) return `the dead-letter exchange ${exchange} has no bindings`;
  return typeof key === 'string' && (await reachesNoQueue(vhost, exchange, key))
    ? `the dead-letter key ${key} matches no binding of ${exchange}`
    : undefined;
}

/** False also where a trace cannot tell: for headers, an internal exchange, or a type that chooses by its own rules. */
async function reachesNoQueue(vhost: string, exchange: string, key: string): Promise<boolean> {
  const body = stringifyExactJson({ routing_key: key });
  const answer = await request('POST', path`/springhare/trace/${vhost}/${exchange}`, { body }).catch(() => undefined);
  const { routed = true, steps = [] } = ((await answer?.json()) ?? {}) as Partial<Trace>;
  return !routed && steps.length > 0 && steps.every(({ type }) => type !== 'headers');
}

/** Says which messages that are queued now the policy would destroy. */
export async function harmOf(vhost: string, policy: Policy): Promise<string | undefined> {
  const { definition } = policy;
  if (!LIMITS.some((key) => key in definition)) return undefined;
  const [queues, policies] = await Promise.all([
    read<Queue[]>(`${path`/queues/${vhost}`}?columns=${COLUMNS}`),
    read<Policy[]>(path`/policies/${vhost}`),
  ]);
  const stronger = new Set(
    policies
      .filter(({ name, priority }) => name !== policy.name && Number(priority) > Number(policy.priority))
      .map(({ name }) => name),
  );
  const reasons = new Map<string, Promise<string | undefined>>();
  const losses: { name: string; count: number; why: string }[] = [];
  for (const queue of queues.filter((each) => matches(policy, each) && !stronger.has(each.policy ?? ''))) {
    const { overflow, all } = excessOf(queue, definition);
    const [exchange, key] = ['exchange', 'routing-key'].map(
      (part) => queue.arguments?.[`x-dead-letter-${part}`] ?? definition[`dead-letter-${part}`],
    );
    const route = JSON.stringify([exchange, key]);
    if (overflow > 0 && !reasons.has(route)) reasons.set(route, whyLost(vhost, exchange, key));
    const why = all > 0 ? 'an unused queue is deleted' : overflow > 0 ? await reasons.get(route) : undefined;
    if (why) losses.push({ name: queue.name, count: all || overflow, why });
  }
  if (losses.length === 0) return undefined;
  const total = losses.reduce((sum, { count }) => sum + count, 0);
  const names = losses
    .slice(0, NAMED)
    .map(({ name }) => name)
    .join(', ');
  const more = losses.length > NAMED ? ` and ${plural(losses.length - NAMED, 'other queue')}` : '';
  return `It would destroy up to ${plural(total, 'message')} in ${names}${more}, since ${[...new Set(losses.map(({ why }) => why))].slice(0, NAMED).join(', and ')}.`;
}
