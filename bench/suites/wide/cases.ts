import { type Fields, type MethodName, methodFrame, publishFrames, Wire } from '../../../test/support/wire/index.js';
import { expectCount } from '../../harness/counting.js';
import { CountingClient } from './client.js';

const body = Buffer.alloc(256);
/** A prime that divides no count here, so that its multiples visit every tag once, far apart. */
const stride = 7919;

const method = (name: MethodName, fields: Fields): Buffer => methodFrame(1, name, fields);
const each = (count: number, frames: (n: number) => Buffer): Buffer =>
  Buffer.concat(Array.from({ length: count }, (_, n) => frames(n)));
const declare = (queue: string, args = {}): Buffer =>
  method('queue.declare', { queue, durable: true, arguments: args, nowait: true });
const consume = (queue: string, noAck: boolean): Buffer => method('basic.consume', { queue, noAck });
const settleScattered = (count: number, name: MethodName, requeue = false): Buffer =>
  each(count, (n) => method(name, { deliveryTag: ((n * stride) % count) + 1, requeue }));

/** Publishes that repeat after a thousand. */
function publishes(count: number, route: Fields, properties: (n: number) => Fields = () => ({})): Buffer[] {
  return new Array(count / 1000).fill(each(1000, (n) => publishFrames(1, route, body, properties(n))));
}

/** Leaves the client holding `count` unacked deliveries. */
async function hold(client: CountingClient, queue: string, count: number, args = {}): Promise<void> {
  client.write(declare(queue, args), ...publishes(count, { routingKey: queue }), consume(queue, false));
  await client.until(() => client.deliveries >= count);
}

interface Timed {
  frames: Buffer[];
  /** All that the client will have had at the end. */
  deliveries: number;
  /** What goes back on the queue when the client leaves. */
  unacked?: number;
}

/** Each sets up, and gives what is to be timed. `name` is both the queue and the exchange. */
const cases = {
  async headers(client, name, count) {
    const bind = (shop: number): Buffer =>
      method('queue.bind', { queue: name, exchange: name, arguments: { format: 'pdf', shop }, nowait: true });
    const exchange = method('exchange.declare', { exchange: name, type: 'headers', autoDelete: true });
    client.write(exchange, declare(name), each(100, bind), consume(name, true));
    const headers = (n: number): Fields => ({ headers: { format: 'pdf', shop: n % 100, __TypeId__: 'Order' } });
    return { frames: publishes(count, { exchange: name }, headers), deliveries: count };
  },

  async priority(client, name, count) {
    client.write(declare(name, { 'x-max-priority': 10 }));
    const backlog = publishes(count, { routingKey: name }, (n) => ({ priority: (n * 7) % 11 }));
    return { frames: [...backlog, consume(name, true)], deliveries: count };
  },

  async deadLetters(client, name, count) {
    const grave = `${name}.grave`;
    client.write(method('queue.declare', { queue: grave, exclusive: true }), consume(grave, true));
    await hold(client, name, count, { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': grave });
    return { frames: [each(count, (n) => method('basic.reject', { deliveryTag: n + 1 }))], deliveries: 2 * count };
  },

  async requeue(client, name, count) {
    await hold(client, name, count);
    return { frames: [settleScattered(count, 'basic.reject', true)], deliveries: 2 * count, unacked: count };
  },

  async acks(client, name, count) {
    await hold(client, name, count);
    return { frames: [settleScattered(count, 'basic.ack')], deliveries: count };
  },
} satisfies Record<string, (client: CountingClient, name: string, count: number) => Promise<Timed>>;

export type Case = keyof typeof cases;

/** Gives messages a second. */
export async function run(url: string, which: Case, name: string, count: number): Promise<number> {
  const client = await CountingClient.open(url);
  const { frames, deliveries, unacked = 0 }: Timed = await cases[which](client, name, count);
  await client.ready(name);

  const started = performance.now();
  client.write(...frames);
  await client.until(() => client.deliveries >= deliveries);
  expectCount('messages still ready', await client.ready(name), 0);
  const seconds = (performance.now() - started) / 1000;

  expectCount('deliveries', client.deliveries, deliveries);
  await client.close();
  const wire = await Wire.open(url);
  expectCount('messages left', (await wire.call(1, 'queue.delete', { queue: name })).fields.messageCount, unacked);
  await wire.close();
  return count / seconds;
}
