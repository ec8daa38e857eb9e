import { randomBytes, randomInt } from 'node:crypto';
import { type Fields, type MethodName, methodFrame, publishFrames, Wire } from '../../../test/support/wire/index.js';
import { expectCount } from '../../harness/counting.js';
import { scan } from '../broker/scanner.js';

const BATCH = 500;
const UNCONFIRMED = 4000;
const HOUR = 3_600_000;
const persistent = { deliveryMode: 2 };
const basicAck = (60 << 16) | 80;
const basicDeliver = (60 << 16) | 60;

type Call = [name: MethodName, fields?: Fields];

/** Sends every call at once, and waits for every answer. */
async function callAll(wire: Wire, calls: Call[]): Promise<Fields[]> {
  wire.socket.write(Buffer.concat(calls.map(([name, fields]) => methodFrame(1, name, fields))));
  const answers: Fields[] = [];
  for (const [name] of calls) {
    const answer = await wire.take();
    if (answer.name !== `${name}-ok`) throw new Error(`${name} got ${JSON.stringify(answer)}`);
    answers.push(answer.fields);
  }
  return answers;
}

async function callOnce(url: string, calls: Call[]): Promise<Fields[]> {
  const wire = await Wire.open(url);
  const answers = await callAll(wire, calls);
  await wire.close();
  return answers;
}

function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Publishes `count` messages, going round `frames`, and waits for their confirms. */
async function publish(url: string, setUp: Call[], frames: Buffer[], count: number): Promise<void> {
  const wire = await Wire.open(url);
  await callAll(wire, [...setUp, ['confirm.select']]);
  const batches = times(frames.length / BATCH, (batch) =>
    Buffer.concat(frames.slice(batch * BATCH, (batch + 1) * BATCH)),
  );
  let sent = 0;
  let confirmed = 0;
  await new Promise<void>((resolve) => {
    const advance = (): void => {
      for (; sent < Math.min(count, confirmed + UNCONFIRMED); sent += BATCH) {
        wire.socket.write(batches[(sent / BATCH) % batches.length] as Buffer);
      }
      if (confirmed === count) resolve();
    };
    const method = (bytes: Buffer, at: number): void => {
      if (bytes.readUInt32BE(at) === basicAck) confirmed = bytes.readUIntBE(at + 6, 6);
    };
    scan(wire.socket, { method, body() {}, drained: advance });
    advance();
  });
  wire.socket.destroy();
}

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
