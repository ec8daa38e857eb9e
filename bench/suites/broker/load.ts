import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type Fields, type MethodName, methodFrame, publishFrames, Wire } from '../../../test/support/wire/index.js';
import { expectCount } from '../../harness/counting.js';
import { Pump } from './pump.js';
import { type Routing, topology } from './topology.js';

export interface Load {
  routing: Routing;
  bodySize: number;
  persistent: boolean;
  /** The most publishes that may be unconfirmed. */
  window: number;
}

let session: { url: string; exchange: string; queues: string[]; wires: Wire[]; pump: Pump };

async function call(wire: Wire, name: MethodName, fields?: Fields): Promise<Fields> {
  const answer = await wire.call(1, name, fields);
  if (answer.name !== `${name}-ok`) throw new Error(`${name} got ${JSON.stringify(answer)}`);
  return answer.fields;
}

export async function prepare(url: string, exchange: string, load: Load): Promise<void> {
  const { queues: copies, patterns, keys } = topology(load.routing);
  const queues = Array.from({ length: copies }, (_, n) => `${exchange}.${n}`);
  const [publisher, consumer] = await Promise.all([Wire.open(url), Wire.open(url)]);
  await call(publisher, 'confirm.select');
  await call(consumer, 'exchange.declare', { exchange, type: load.routing, durable: true });
  await call(consumer, 'basic.qos', { prefetchCount: 1000 });
  for (const queue of queues) {
    await call(consumer, 'queue.declare', { queue, durable: true });
    for (const routingKey of patterns) await call(consumer, 'queue.bind', { queue, exchange, routingKey });
    await call(consumer, 'basic.consume', { queue });
  }

  const body = randomBytes(load.bodySize);
  const batchSize = load.window / 20;
  const publish = (n: number): Buffer =>
    publishFrames(1, { exchange, routingKey: keys[n % keys.length] }, body, { deliveryMode: load.persistent ? 2 : 1 });
  const batches = Array.from({ length: Math.ceil(keys.length / batchSize) }, (_, batch) =>
    Buffer.concat(Array.from({ length: batchSize }, (_, n) => publish(batch * batchSize + n))),
  );
  const pump = new Pump(publisher.socket, consumer.socket, { ...load, batches, batchSize, copies });
  session = { url, exchange, queues, wires: [publisher, consumer], pump };
}

export function pump(duration: number): ReturnType<Pump['run']> {
  return session.pump.run(duration);
}

/** Checks that the acks took: closing the consumer would put any other message back on its queue. */
export async function finish(): Promise<void> {
  for (const { socket } of session.wires) {
    socket.removeAllListeners('data').write(methodFrame(0, 'connection.close', { replyCode: 200 }));
    await once(socket, 'data');
    socket.destroy();
  }
  const wire = await Wire.open(session.url);
  for (const queue of session.queues)
    expectCount(`messages left on ${queue}`, (await call(wire, 'queue.delete', { queue })).messageCount, 0);
  await call(wire, 'exchange.delete', { exchange: session.exchange });
  await wire.close();
}
