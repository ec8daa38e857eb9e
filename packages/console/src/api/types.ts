import type { Fields } from '../text/fields.js';

export interface Details {
  rate: number;
  /** Newest first. */
  samples?: { sample: number; timestamp: number }[];
}

type Measured<Name extends string> = { [N in Name]?: number } & { [N in Name as `${N}_details`]?: Details };

export type MessageStats = Measured<
  'publish' | 'publish_in' | 'publish_out' | 'confirm' | 'deliver_get' | 'ack' | 'redeliver'
>;
export type Depths = Measured<'messages' | 'messages_ready' | 'messages_unacknowledged'>;

export interface Named {
  name: string;
}

export interface Paged<T> {
  items: T[];
  filtered_count: number;
  total_count: number;
}

export interface Slice<T> {
  items: T[];
  total: number;
}

export interface Overview {
  product_name: string;
  product_version: string;
  /** RabbitMQ has its alarms on its nodes. */
  alarms?: { resource: string; reason: string }[];
  message_stats?: MessageStats;
  queue_totals?: Depths;
  object_totals?: Record<'connections' | 'channels' | 'exchanges' | 'queues' | 'consumers', number>;
  listeners?: { protocol: string; ip_address: string; port: number }[];
}

export interface BrokerNode extends Named {
  uptime?: number;
  mem_used?: number;
  mem_limit?: number;
  mem_messages?: number;
  mem_alarm?: boolean;
  disk_free_alarm?: boolean;
}

export interface Declared extends Named {
  vhost: string;
  type: string;
  durable: boolean;
  auto_delete: boolean;
  exclusive?: boolean;
  internal?: boolean;
  arguments?: Fields;
  policy?: string | null;
  message_stats?: MessageStats;
}

export interface Queue extends Declared, Depths {
  consumers?: number;
  message_bytes?: number;
  message_bytes_ready?: number;
  effective_policy_definition?: Fields;
  consumer_details?: Consumer[];
}

export interface Binding {
  source: string;
  destination: string;
  destination_type: 'queue' | 'exchange';
  routing_key: string;
  arguments: Fields;
}

export interface Consumer {
  consumer_tag: string;
  queue: { name: string; vhost: string };
  channel_details?: Partial<Named> & { connection_name?: string };
  ack_required: boolean;
  exclusive: boolean;
  active?: boolean;
  prefetch_count: number;
}

export interface Connection extends Named, Measured<'recv_oct' | 'send_oct'> {
  vhost: string;
  user: string;
  state?: string;
  protocol: string;
  channels?: number;
  timeout?: number;
  frame_max?: number;
  ssl?: boolean;
  connected_at: number;
  client_properties?: Fields;
}

export interface Channel extends Named {
  vhost: string;
  user: string;
  state?: string;
  confirm?: boolean;
  transactional?: boolean;
  prefetch_count?: number;
  consumer_count?: number;
  messages_unacknowledged?: number;
  messages_unconfirmed?: number;
  message_stats?: MessageStats;
  connection_details?: Partial<Named>;
  consumer_details?: Consumer[];
}

export interface Message {
  id?: string;
  exchange: string;
  routing_key: string;
  redelivered?: boolean;
  properties: Fields & { headers?: Fields };
  payload: string;
  payload_encoding: 'string' | 'base64';
  payload_bytes: number;
  /** Where a parked message was first published, and where it failed. */
  original_exchange?: string;
  original_routing_key?: string;
  original_queue?: string | null;
}

export interface Topology {
  exchanges: (Named & { type: string; alternate_exchange: string | null; rate_in: number; delayed?: number })[];
  queues: (Named & {
    messages_ready: number;
    messages_unacknowledged: number;
    consumers: number;
    rate_in: number;
    rate_out: number;
    dead_letter_exchange: string | null;
    dead_letter_routing_key: string | null;
  })[];
  /** `parallel` counts all the bindings between the same two ends. */
  bindings: (Binding & { parallel: number })[];
  missing: (Named & { type: Binding['destination_type'] })[];
  omitted_links: number;
  consumers: { queue: string; connection_name: string; client_name: string | null }[];
  total_queues: number;
  total_exchanges: number;
  truncated: boolean;
}

export interface TraceStep {
  exchange: string;
  type: string;
  via: 'publish' | 'binding' | 'alternate';
  from: string | null;
  total_bindings: number;
  bindings: (Omit<Binding, 'source'> & { matched: boolean; reason: string | null })[];
}

export interface Trace {
  routed: boolean;
  queues: string[];
  full: (Named & { outcome: 'refuses' | 'drops' | 'dead-letters' | 'takes-and-drops-oldest' })[];
  delay: number;
  delay_ignored: boolean;
  reason: string | null;
  steps: TraceStep[];
}
