import {
  groupedBy,
  type JsonTable,
  type MirroredExchange,
  type OutlineBinding,
  type OutlineConsumer,
  type OutlineQueue,
  resolveSettings,
  toTable,
} from '#broker/management';
import { type ManagementApi, path } from '../remote/management-api.js';
import type { Operator } from './operator.js';

/** An answer is reused for this long, or for this many times as long as the broker took over it. */
const FRESH = { atLeast: 1000, timesItsCost: 4 };
const EXCHANGE_COLUMNS =
  'name,type,internal,arguments,policy,messages_delayed,message_stats.publish_in_details.rate,message_stats.publish_out_details.rate';
const QUEUE_COLUMNS =
  'name,type,arguments,policy,consumers,messages_ready,messages_unacknowledged,message_bytes_ready,' +
  'message_stats.publish_details.rate,message_stats.deliver_get_details.rate';

interface Listed {
  name: string;
  type: string;
  arguments: JsonTable;
  policy?: string | null;
  message_stats?: Record<string, { rate?: unknown } | undefined>;
}

type ListedQueue = Listed &
  Partial<Record<'consumers' | 'messages_ready' | 'messages_unacknowledged' | 'message_bytes_ready', number>> & {
    effective_policy_definition?: JsonTable;
  };
type ListedExchange = Listed & { internal: boolean; messages_delayed?: number };

interface ListedConsumer {
  queue: { name: string };
  consumer_tag: string;
  prefetch_count: number;
  channel_details: { connection_name?: string };
}

export interface RemoteOutline {
  readonly exchanges: MirroredExchange[];
  readonly queues: OutlineQueue[];
  readonly bindings: OutlineBinding[];
}

const rateOf = ({ message_stats: stats }: Listed, name: string): number =>
  Number(stats?.[`${name}_details`]?.rate ?? 0);

function toQueue(queue: ListedQueue): OutlineQueue {
  const policy = { name: queue.policy ?? '', definition: { ...queue.effective_policy_definition } };
  return {
    name: queue.name,
    type: queue.type,
    ready: queue.messages_ready ?? 0,
    readyBytes: queue.message_bytes_ready ?? 0,
    unacked: queue.messages_unacknowledged ?? 0,
    consumers: queue.consumers ?? 0,
    rateIn: rateOf(queue, 'publish'),
    rateOut: rateOf(queue, 'deliver_get'),
    settings: resolveSettings(
      queue.type === 'quorum' ? 'quorum' : 'classic',
      toTable(queue.arguments),
      policy,
      Infinity,
    ),
  };
}

function toExchange(exchange: ListedExchange, policies: Map<string, JsonTable>): MirroredExchange {
  const { name, type, internal, arguments: args, policy, messages_delayed: delayed = 0 } = exchange;
  const alternate = args['alternate-exchange'] ?? policies.get(policy ?? '')?.['alternate-exchange'];
  return {
    ...{ name, type, internal, delayed },
    routingType: type === 'x-delayed-message' ? String(args['x-delayed-type']) : type,
    alternate_exchange: typeof alternate === 'string' ? alternate : null,
    rate_in: rateOf(exchange, 'publish_in'),
    rate_out: rateOf(exchange, 'publish_out'),
  };
}

export async function readQueue(api: ManagementApi, vhost: string, name: string): Promise<OutlineQueue> {
  return toQueue(
    await api.get(
      `${path`/queues/${vhost}/${name}`}?columns=${QUEUE_COLUMNS},effective_policy_definition`,
      `queue '${name}'`,
    ),
  );
}

async function readOutline(api: ManagementApi, vhost: string): Promise<RemoteOutline> {
  const [exchanges, queues, bindings, policies] = await Promise.all([
    api.get<ListedExchange[]>(`${path`/exchanges/${vhost}`}?columns=${EXCHANGE_COLUMNS}`),
    api.get<ListedQueue[]>(`${path`/queues/${vhost}`}?columns=${QUEUE_COLUMNS},effective_policy_definition`),
    api.get<OutlineBinding[]>(
      path`/bindings/${vhost}?columns=source,destination,destination_type,routing_key,arguments`,
    ),
    api.get<{ name: string; definition: JsonTable }[]>(path`/policies/${vhost}`),
  ]);
  const definitions = new Map(policies.map(({ name, definition }) => [name, definition]));
  return {
    exchanges: exchanges.map((exchange) => toExchange(exchange, definitions)),
    queues: queues.map(toQueue),
    bindings: bindings.filter(({ source }) => source !== ''),
  };
}

async function readConsumers(api: ManagementApi, vhost: string): Promise<Map<string, OutlineConsumer[]>> {
  const [consumers, connections] = await Promise.all([
    api.get<ListedConsumer[]>(
      path`/consumers/${vhost}?columns=queue.name,consumer_tag,prefetch_count,channel_details.connection_name`,
    ),
    api.get<{ name: string; user_provided_name?: string }[]>(
      path`/vhosts/${vhost}/connections?columns=name,user_provided_name`,
    ),
  ]);
  const clients = new Map(connections.map(({ name, user_provided_name: client }) => [name, client]));
  const all = consumers.map(
    ({ queue, consumer_tag, prefetch_count, channel_details: { connection_name = 'a new connection' } }) => ({
      ...{ queue: queue.name, consumer_tag, prefetch_count, connection_name },
      client_name: clients.get(connection_name) ?? null,
    }),
  );
  return groupedBy(all, ({ queue }) => queue);
}

interface Kept {
  readonly vhost: string;
  readonly value: Promise<unknown>;
  until: number;
}

/** Reads a vhost's lists, and spares a large broker from being asked for them all the time. */
export class Outlines {
  private kept = new WeakMap<Operator, Map<unknown, Kept>>();

  of(operator: Operator, vhost: string): Promise<RemoteOutline> {
    return this.keep(operator, vhost, readOutline);
  }

  consumersIn(operator: Operator, vhost: string): Promise<Map<string, OutlineConsumer[]>> {
    return this.keep(operator, vhost, readConsumers);
  }

  /** Call it after a change, which its maker expects to see. */
  forget(): void {
    this.kept = new WeakMap();
  }

  private keep<Value>(
    operator: Operator,
    vhost: string,
    read: (api: ManagementApi, vhost: string) => Promise<Value>,
  ): Promise<Value> {
    const own = this.kept.get(operator) ?? new Map<unknown, Kept>();
    this.kept.set(operator, own);
    const known = own.get(read);
    if (known?.vhost === vhost && performance.now() < known.until) return known.value as Promise<Value>;
    const start = performance.now();
    const value = read(operator.api, vhost);
    const kept = { vhost, value, until: Infinity };
    own.set(read, kept);
    value.then(
      () =>
        Object.assign(kept, {
          until: performance.now() + Math.max(FRESH.atLeast, FRESH.timesItsCost * (performance.now() - start)),
        }),
      () => Object.assign(kept, { until: 0 }),
    );
    return value;
  }
}
