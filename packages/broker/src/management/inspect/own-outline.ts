import { jsonTable } from '../../model/fields.js';
import type { Queue } from '../../model/queue/queue.js';
import type { Vhost } from '../../model/vhost.js';
import type { Statistics } from '../stats/statistics.js';
import { clientName } from '../views/connections.js';
import type { Outline, OutlineBinding, OutlineConsumer, OutlineQueue } from './outline.js';

export function outlineOf({ exchanges, queues }: Vhost, statistics: Statistics): Outline {
  const bindings: OutlineBinding[] = [];
  for (const exchange of exchanges.values()) {
    for (const { source, destination, destinationType, routingKey, arguments: args } of exchange.bindings.values()) {
      const values = args.size > 0 ? jsonTable(args) : {};
      bindings.push({
        source,
        destination,
        destination_type: destinationType,
        routing_key: routingKey,
        arguments: values,
      });
    }
  }
  return {
    exchanges: Array.from(exchanges.values(), (exchange) => ({
      name: exchange.name,
      type: exchange.definition.type,
      internal: exchange.definition.internal,
      alternate_exchange: exchange.alternate ?? null,
      rate_in: statistics.exchangeFlow.rate(exchange, 'publish_in'),
      rate_out: statistics.exchangeFlow.rate(exchange, 'publish_out'),
      delayed: exchange.delays?.size ?? 0,
    })),
    queues: Array.from(queues.values(), (queue) => outlineOfQueue(queue, statistics)),
    bindings,
  };
}

export function outlineOfQueue(queue: Queue, { queueFlow }: Statistics): OutlineQueue {
  return {
    name: queue.name,
    type: queue.type,
    ready: queue.messageCount,
    readyBytes: queue.messageBytes,
    unacked: queue.unackedCount,
    consumers: queue.consumers.all.size,
    rateIn: queueFlow.rate(queue, 'publish'),
    rateOut: queueFlow.rate(queue, 'deliver_get'),
    settings: queue.settings,
  };
}

export function consumersOf({ name, consumers }: Queue): OutlineConsumer[] {
  return Array.from(consumers.all, ({ tag, channel, prefetch }) => ({
    queue: name,
    consumer_tag: tag,
    connection_name: channel.session.name,
    client_name: clientName(channel.session) ?? null,
    prefetch_count: prefetch,
  }));
}
