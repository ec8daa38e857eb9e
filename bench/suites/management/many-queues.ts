import { setTimeout } from 'node:timers/promises';
import { type Bench, type BrokerKind, type BrokerProcess, expectCount } from '../../harness/index.js';
import { call } from './call.js';

const declared = new WeakMap<BrokerProcess, number>();

/** The suite's shared broker, with at least this many bound queues that have each had a message. */
export async function brokerWith(bench: Bench, kind: BrokerKind, count: number): Promise<BrokerProcess> {
  const broker = await bench.broker(kind);
  if (declared.get(broker) === count) return broker;
  const names = Array.from({ length: count }, (_, n) => `orders.${n}`);
  await call(broker.managementUrl, 'POST', '/definitions/%2F', {
    queues: names.map((name) => ({ name, durable: true, auto_delete: false, arguments: {} })),
    bindings: names.map((destination) => ({
      source: 'amq.fanout',
      destination,
      destination_type: 'queue',
      routing_key: '',
      arguments: {},
    })),
  });
  await call(broker.managementUrl, 'POST', '/exchanges/%2F/amq.fanout/publish', message(''));
  const depth = async (): Promise<number> =>
    JSON.parse(await call(broker.managementUrl, 'GET', '/overview')).queue_totals.messages ?? 0;
  // RabbitMQ gathers statistics every five seconds, and has less to list until it has.
  while ((await depth()) < count) await setTimeout(500);
  expectCount('queues', JSON.parse(await call(broker.managementUrl, 'GET', '/queues?columns=name')).length, count);
  declared.set(broker, count);
  return broker;
}

export function message(routing_key: string): object {
  return { routing_key, properties: {}, payload: 'x'.repeat(256), payload_encoding: 'string' };
}
