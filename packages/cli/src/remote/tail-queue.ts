import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { Binding, type Channel, type Message, Queue } from '#client';
import { headerFromJson, stringifyExactJson } from '#conventions';
import { type ShownMessage, shownMessage } from '../output/message.js';
import { type ManagementApi, path } from './management-api.js';

interface Rule {
  routing_key: string;
  arguments: Record<string, unknown>;
}

export const TAIL_PREFIX = 'springhare.tail.';
const REFRESH_PERIOD = 2000;
const PREFETCH = 100;
/** What waits for a slow terminal, after which the oldest copies are dropped. */
const BOUNDS = { 'x-max-length': 10_000, 'x-max-length-bytes': 64 * 2 ** 20 };
/** In any other type, such as a consistent hash, one more binding would take messages from the rest. */
const COPYING_TYPES = ['direct', 'fanout', 'topic', 'headers'];

/**
 * The rules of the exchange's own bindings to queues. A wider binding would catch unroutable messages, which would
 * then be neither returned to their publishers nor passed to an alternate exchange.
 */
export async function copiedRules(api: ManagementApi, exchange: string): Promise<() => Promise<Rule[]>> {
  if (exchange === '' || exchange === 'amq.default')
    throw new Error("RabbitMQ's default exchange cannot be tailed. Use 'get' on the queue.");
  const resource = path`/exchanges/${api.vhost}/${exchange}`;
  const subject = api.describe('exchange', exchange);
  const declared = await api.get<{ type: string; arguments: Record<string, string> }>(resource, subject);
  const type = declared.arguments['x-delayed-type'] ?? declared.type;
  if (!COPYING_TYPES.includes(type))
    throw new Error(`Tailing a ${type} exchange on RabbitMQ would take messages from its queues.`);
  return async () => {
    const bindings = await api.get<(Rule & { destination: string; destination_type: string })[]>(
      `${resource}/bindings/source`,
      subject,
    );
    return bindings.filter(
      (binding) => binding.destination_type === 'queue' && !binding.destination.startsWith(TAIL_PREFIX),
    );
  };
}

/** Copies of messages, through a temporary queue whose bindings follow `rules`. */
export async function* tailThroughQueue(
  channel: Channel,
  exchange: string,
  rules: () => Promise<Rule[]>,
  ready: () => void,
): AsyncGenerator<ShownMessage> {
  const queue = new Queue(TAIL_PREFIX + randomUUID(), { durable: false, exclusive: true, arguments: BOUNDS });
  const bound = new Map<string, Binding>();
  const refresh = async (): Promise<void> => {
    const wanted = new Map(
      (await rules()).map((rule) => [stringifyExactJson([rule.routing_key, rule.arguments]), rule]),
    );
    for (const [key, binding] of bound) if (!wanted.has(key) && bound.delete(key)) await channel.unbind(binding);
    for (const [key, { routing_key: routingKey, arguments: values }] of wanted) {
      if (bound.has(key)) continue;
      const args = headerFromJson(values) as Rule['arguments'];
      const binding = new Binding({ exchange, destination: queue.name, routingKey, arguments: args });
      bound.set(key, binding);
      await channel.bind(binding);
    }
  };

  await channel.declareQueue(queue);
  await channel.prefetch(PREFETCH);
  await refresh();
  const deliveries = new Readable({ objectMode: true, read: () => {} });
  const keepRefreshing = async (): Promise<void> => {
    for (;;) {
      await setTimeout(REFRESH_PERIOD, undefined, { ref: false });
      if (deliveries.destroyed) return;
      await refresh();
    }
  };
  await channel.consume(queue.name, {}, (message) => deliveries.push(message));
  channel.onClosed((failure) => deliveries.destroy(failure));
  keepRefreshing().catch((error) => deliveries.destroy(error));
  ready();
  for await (const message of deliveries as AsyncIterable<Message>) {
    yield shownMessage(message);
    channel.ack(message.properties.deliveryTag as number);
  }
}
