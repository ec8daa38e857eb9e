import { CLUSTER_NAME } from '../../identity.js';
import type { Queue } from '../../model/queue/queue.js';
import { type Api, textAnswer } from '../http/api.js';
import type { Management } from '../listen.js';
import { channelsOf } from '../stats/statistics.js';

type Kind = 'gauge' | 'counter';
type Sample = [labels: Record<string, string>, value: number];

const QUEUE_GAUGES: [name: string, help: string, read: (queue: Queue) => number][] = [
  ['queue_messages_ready', 'Messages that wait for a consumer', (queue) => queue.messageCount],
  ['queue_messages_unacked', 'Messages delivered and not yet acknowledged', (queue) => queue.unackedCount],
  ['queue_messages', 'Ready and unacknowledged messages', (queue) => queue.messageCount + queue.unackedCount],
  ['queue_messages_ready_bytes', 'Bytes in the bodies of ready messages', (queue) => queue.messageBytes],
  ['queue_messages_unacked_bytes', 'Bytes in the bodies of unacknowledged messages', (queue) => queue.unackedBytes],
  ['queue_messages_bytes', 'Bytes in the bodies of all messages', (queue) => queue.messageBytes + queue.unackedBytes],
  ['queue_consumers', 'Consumers of a queue', (queue) => queue.consumers.all.size],
];

/** Prometheus's text format, with the names and the two paths of RabbitMQ's plugin. */
export function metricRoutes(api: Api): void {
  const type = 'text/plain; version=0.0.4; charset=utf-8';
  api.for('monitoring').get('/metrics', () => textAnswer(metrics(api.management, false), type));
  api.for('monitoring').get('/metrics/per-object', () => textAnswer(metrics(api.management, true), type));
}

function metrics({ model, statistics }: Management, perObject: boolean): string {
  const vhosts = [...model.vhosts.values()];
  const queues = vhosts.flatMap((vhost) => [...vhost.queues.values()]);
  const delays = vhosts.flatMap((vhost) => [...vhost.delays]);
  const connections = statistics.connections();
  const { counters } = statistics.total();
  const gauge = (name: string, help: string, value: number): string =>
    family(`rabbitmq_${name}`, 'gauge', help, [[{}, value]]);
  const total = (name: string, help: string, value: number): string =>
    family(`rabbitmq_global_messages_${name}_total`, 'counter', help, [[{}, value]]);
  return [
    family('rabbitmq_identity_info', 'gauge', 'Names of the node and its cluster', [
      [{ rabbitmq_node: CLUSTER_NAME, rabbitmq_cluster: CLUSTER_NAME }, 1],
    ]),
    gauge('connections', 'Open connections', connections.length),
    gauge('channels', 'Open channels', channelsOf(connections).length),
    gauge(
      'consumers',
      'Consumers',
      sum(queues, ({ consumers }) => consumers.all.size),
    ),
    gauge('queues', 'Queues', queues.length),
    gauge('process_resident_memory_bytes', 'Memory that the process holds', process.memoryUsage.rss()),
    gauge(
      'resident_memory_limit_bytes',
      'Memory of messages above which publishers are blocked',
      model.limits.memoryLimit,
    ),
    gauge('alarms_memory_used_watermark', '1 while the memory alarm is on', Number(model.alarms.has('memory'))),
    gauge('alarms_free_disk_space_watermark', '1 while the disk alarm is on', Number(model.alarms.has('disk'))),
    total('received', 'Messages from publishers', counters.publish),
    total('confirmed', 'Messages confirmed to publishers', counters.confirm),
    total('unroutable_dropped', 'Messages that reached no queue and were dropped', counters.dropUnroutable),
    total('unroutable_returned', 'Messages that reached no queue and were returned', counters.returnUnroutable),
    total('delivered', 'Deliveries of every kind', statistics.totalFlow.measures.deliver_get({ counters })),
    total('delivered_consume_manual_ack', 'Deliveries to consumers that acknowledge', counters.deliver),
    total('delivered_consume_auto_ack', 'Deliveries to consumers that do not acknowledge', counters.deliverNoAck),
    total('delivered_get_manual_ack', 'Messages fetched, to be acknowledged', counters.get),
    total('delivered_get_auto_ack', 'Messages fetched, not to be acknowledged', counters.getNoAck),
    total('get_empty', 'Fetches that found no message', counters.getEmpty),
    total('redelivered', 'Deliveries of a message that had come back', counters.redeliver),
    total('acknowledged', 'Messages that consumers acknowledged', counters.ack),
    ...QUEUE_GAUGES.map(([name, help, read]) =>
      perObject
        ? family(
            `rabbitmq_${name}`,
            'gauge',
            help,
            queues.map((queue) => [{ vhost: queue.vhost.name, queue: queue.name }, read(queue)]),
          )
        : gauge(name, help, sum(queues, read)),
    ),
    family('springhare_delayed_messages', 'gauge', 'Messages that wait in delayed exchanges', [
      [{}, sum(delays, ({ size }) => size)],
    ]),
  ].join('');
}

function sum<T>(items: T[], read: (item: T) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

function family(name: string, kind: Kind, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}="${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
    );
    return `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ''} ${value}\n`;
  });
  return `# TYPE ${name} ${kind}\n# HELP ${name} ${help}\n${lines.join('')}`;
}
