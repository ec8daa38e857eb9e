import type { JsonTable } from '../../model/fields.js';
import type { QueueSettings } from '../../model/queue/settings.js';

// One vhost as plain data. The graph and the Parked page work on this, so they serve a RabbitMQ as they serve this broker.

export interface OutlineExchange {
  readonly name: string;
  readonly type: string;
  readonly internal: boolean;
  readonly alternate_exchange: string | null;
  readonly rate_in: number;
  readonly rate_out: number;
  readonly delayed: number;
}

export interface OutlineQueue {
  readonly name: string;
  readonly type: string;
  readonly ready: number;
  readonly readyBytes: number;
  readonly unacked: number;
  readonly consumers: number;
  readonly rateIn: number;
  readonly rateOut: number;
  readonly settings: QueueSettings;
}

export interface OutlineBinding {
  readonly source: string;
  readonly destination: string;
  readonly destination_type: 'queue' | 'exchange';
  readonly routing_key: string;
  readonly arguments: JsonTable;
}

export interface OutlineConsumer {
  readonly queue: string;
  readonly consumer_tag: string;
  readonly connection_name: string;
  readonly client_name: string | null;
  readonly prefetch_count: number;
}

export interface Outline {
  readonly exchanges: readonly OutlineExchange[];
  readonly queues: readonly OutlineQueue[];
  /** Without those of the default exchange. */
  readonly bindings: readonly OutlineBinding[];
}

export function groupedBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
