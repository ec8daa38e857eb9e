import { randomBytes, randomInt } from 'node:crypto';
import { methodFrame, publishFrames, Wire } from '../../../test/support/wire/index.js';
import { expectCount } from '../../harness/counting.js';
import { scan } from '../broker/scanner.js';
import { BATCH, basicDeliver, type Call, callAll, callOnce, persistent, publish, times } from '../shared/calls.js';

const HOUR = 3_600_000;

/** Consumes and acks `count` messages. */
export async function drain(url: string, queues: string[], count: number): Promise<void> {
  const wire = await Wire.open(url);
  await callAll(wire, [['basic.qos', { prefetchCount: 1000 }]]);
  let delivered = 0;
  let acked = 0;
  await new Promise<void>((resolve) => {
    const method = (bytes: Buffer, at: number): void => {
      if (bytes.readUInt32BE(at) === basicDeliver) delivered++;
      else resolve();
    };
    const drained = (): void => {
      if (delivered === acked) return;
      acked = delivered;
      wire.send(1, 'basic.ack', { deliveryTag: acked, multiple: true });
      if (acked >= count) wire.send(0, 'connection.close', { replyCode: 200 });
    };
    scan(wire.socket, { method, body() {}, drained });
    wire.socket.write(Buffer.concat(queues.map((queue) => methodFrame(1, 'basic.consume', { queue, nowait: true }))));
  });
  wire.socket.destroy();
  expectCount('deliveries', delivered, count);
}

export function fillBacklog(url: string, queue: string, count: number): Promise<void> {
  const frames = times(BATCH, () => publishFrames(1, { routingKey: queue }, randomBytes(1024), persistent));
  return publish(url, [['queue.declare', { queue, durable: true }]], frames, count);
}

/** The delays are of one to two hours, in no order. */
export function scheduleDelays(url: string, queue: string, count: number): Promise<void> {
  const exchange = 'delayed';
  const setUp: Call[] = [
    [
      'exchange.declare',
      { exchange, type: 'x-delayed-message', durable: true, arguments: { 'x-delayed-type': 'fanout' } },
    ],
    ['queue.declare', { queue, durable: true }],
    ['queue.bind', { queue, exchange }],
  ];
  const body = randomBytes(256);
  const delayed = (): Buffer =>
    publishFrames(1, { exchange }, body, { ...persistent, headers: { 'x-delay': HOUR + randomInt(HOUR) } });
  return publish(url, setUp, times(20 * BATCH, delayed), count);
}

export async function declareQueues(url: string, queues: string[]): Promise<void> {
  await callOnce(
    url,
    queues.flatMap((queue): Call[] => [
      ['queue.declare', { queue, durable: true }],
      ['queue.bind', { queue, exchange: 'amq.topic', routingKey: `${queue}.*` }],
    ]),
  );
}

export function publishToEach(url: string, queues: string[], count: number): Promise<void> {
  const body = randomBytes(256);
  const frames = queues.map((queue) =>
    publishFrames(1, { exchange: 'amq.topic', routingKey: `${queue}.x` }, body, persistent),
  );
  return publish(url, [], frames, count);
}

/** Checks that the acks took, too. */
export async function deleteQueues(url: string, queues: string[]): Promise<void> {
  const answers = await callOnce(
    url,
    queues.map((queue): Call => ['queue.delete', { queue }]),
  );
  expectCount('queues with messages left', answers.filter(({ messageCount }) => messageCount > 0).length, 0);
}

const wires: Wire[] = [];

/** Each connection consumes from a queue of its own. */
export async function connect(url: string, count: number): Promise<void> {
  const openOne = async (): Promise<Wire> => {
    const wire = await Wire.open(url);
    await callAll(wire, [
      ['queue.declare', { exclusive: true }],
      ['queue.bind', { exchange: 'amq.fanout' }],
      ['basic.consume', { noAck: true }],
    ]);
    return wire;
  };
  while (wires.length < count) wires.push(...(await Promise.all(times(50, openOne))));
}

/** Sends one message to every connection, `rounds` times. */
export async function broadcast(rounds: number): Promise<void> {
  const frames = publishFrames(1, { exchange: 'amq.fanout' }, randomBytes(256), {});
  for (let round = 0; round < rounds; round++) {
    wires[0]?.socket.write(frames);
    const arrivals = await Promise.all(wires.map((wire) => wire.take()));
    expectCount('deliveries', arrivals.filter(({ name }) => name === 'basic.deliver').length, wires.length);
  }
}

export async function disconnect(): Promise<void> {
  await Promise.all(wires.splice(0).map((wire) => wire.close()));
}
