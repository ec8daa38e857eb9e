import { CLUSTER_NAME } from '../../identity.js';
import { jsonTable, textOf } from '../../model/fields.js';
import type { Channel } from '../../model/session/channel.js';
import type { Consumer } from '../../model/session/consumer.js';
import type { Session } from '../../model/session/session.js';
import { type Query, renderer, type View } from '../http/listing.js';
import type { Statistics } from '../stats/statistics.js';
import { measured, messageStats } from './measured.js';

export function clientName({ clientProperties }: Session): string | undefined {
  return textOf(clientProperties.get('connection_name'));
}

export function channelName({ session, number }: Channel): string {
  return `${session.name} (${number})`;
}

export function connectionDetails({ name, connection }: Session): object {
  return { name, peer_host: connection?.socket.remoteAddress, peer_port: connection?.socket.remotePort };
}

export function connectionView(statistics: Statistics, query: Query): View<Session> {
  return {
    name: (session) => session.name,
    node: () => CLUSTER_NAME,
    type: () => 'network',
    vhost: (session) => session.vhost.name,
    user: (session) => session.user,
    user_provided_name: clientName,
    state: (session) => (session.blocked ? 'blocked' : session.model.alarms.size > 0 ? 'blocking' : 'running'),
    connected_at: (session) => session.connectedAt,
    channels: (session) => session.channels.size,
    client_properties: (session) => jsonTable(session.clientProperties),
    protocol: ({ connection }) => connection?.protocol,
    host: ({ connection }) => connection?.socket.localAddress,
    port: ({ connection }) => connection?.socket.localPort,
    peer_host: ({ connection }) => connection?.socket.remoteAddress,
    peer_port: ({ connection }) => connection?.socket.remotePort,
    ssl: ({ connection }) => connection?.tls ?? false,
    auth_mechanism: ({ connection }) => connection?.authMechanism,
    timeout: ({ connection }) => connection?.heartbeat,
    frame_max: ({ connection }) => connection?.frameMax,
    channel_max: ({ connection }) => connection?.channelMax,
    ...measured(statistics.traffic, query, 'data_rates'),
  };
}

export function channelView(statistics: Statistics, query: Query): View<Channel> {
  return {
    name: channelName,
    node: () => CLUSTER_NAME,
    number: (channel) => channel.number,
    vhost: ({ session }) => session.vhost.name,
    user: ({ session }) => session.user,
    state: () => 'running',
    connection_details: ({ session }) => connectionDetails(session),
    confirm: (channel) => channel.confirms !== undefined,
    transactional: (channel) => channel.transaction !== undefined,
    prefetch_count: (channel) => channel.prefetch,
    global_prefetch_count: (channel) => channel.globalPrefetch,
    consumer_count: (channel) => channel.consumers.size,
    messages_unacknowledged: (channel) => channel.unacked.size,
    messages_unconfirmed: (channel) => channel.confirms?.unconfirmed ?? 0,
    messages_uncommitted: (channel) => channel.transaction?.publishes.length ?? 0,
    acks_uncommitted: (channel) => channel.transaction?.settlements.length ?? 0,
    message_stats: messageStats(statistics.channelFlow, query),
  };
}

export const consumerView: View<Consumer> = {
  consumer_tag: (consumer) => consumer.tag,
  queue: ({ queue }) => ({ name: queue.name, vhost: queue.vhost.name }),
  channel_details: ({ channel }) => ({
    ...connectionDetails(channel.session),
    name: channelName(channel),
    connection_name: channel.session.name,
    node: CLUSTER_NAME,
    number: channel.number,
    user: channel.session.user,
  }),
  ack_required: (consumer) => !consumer.noAck,
  exclusive: (consumer) => consumer.exclusive,
  prefetch_count: (consumer) => consumer.prefetch,
  active: (consumer) => consumer.active,
  activity_status: ({ queue, active }) =>
    queue.consumers.singleActive ? (active ? 'single_active' : 'waiting') : 'up',
  consumer_timeout: ({ queue }) => queue.settings.consumerTimeout,
  arguments: (consumer) => jsonTable(consumer.arguments),
};

export function consumerDetails(consumers: Iterable<Consumer>): unknown[] {
  return Array.from(consumers, renderer(consumerView, {}));
}
