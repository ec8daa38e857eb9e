import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { Database, Queue, RabbitTemplate } from 'springhare';
import { expect, onTestFinished, test } from 'vitest';
import { FaultProxy } from '../support/proxy.js';
import { decodeMethod, FrameType } from '../support/wire/frames.js';
import { column, deploy, gate, range, recorder } from './support.js';

const sendTimeout = 200;
const patiently = { timeout: 60_000 };
const PROTOCOL_HEADER = 8;

/** Passes on the frames that `allow` lets through. It is asked about methods only. */
function filter(from: Socket, to: Socket, skip: number, allow: (channel: number, method: any) => boolean) {
  let bytes = Buffer.alloc(0);
  from.setNoDelay().on('data', (chunk) => {
    to.write(chunk.subarray(0, skip));
    bytes = Buffer.concat([bytes, chunk.subarray(skip)]);
    skip = Math.max(0, skip - chunk.length);
    while (bytes.length >= 8 && bytes.length >= bytes.readUInt32BE(3) + 8) {
      const frame = bytes.subarray(0, bytes.readUInt32BE(3) + 8);
      bytes = bytes.subarray(frame.length);
      const isMethod = frame[0] === FrameType.method;
      if (!isMethod || allow(frame.readUInt16BE(1), decodeMethod(frame.subarray(7, -1)))) to.write(frame);
    }
  });
  from.on('error', () => {}).on('close', () => to.destroySoon());
}

/** A proxy on which a channel gets no more confirms once it has published to the queue `stuck`. */
async function withStuckQueue(brokerUrl: string) {
  const proxy = { url: '', isStuck: true, tries: 0 };
  const server = createServer((client) => {
    const broker = connect(Number(new URL(brokerUrl).port), '127.0.0.1');
    const silent = new Set<number>();
    filter(client, broker, PROTOCOL_HEADER, (channel, { name, fields }) => {
      if (name === 'channel.open') silent.delete(channel);
      if (name !== 'basic.publish' || !proxy.isStuck || !Object.values(fields).includes('stuck')) return true;
      silent.add(channel);
      proxy.tries++;
      return true;
    });
    filter(broker, client, 0, (channel, { name }) => name !== 'basic.ack' || !silent.has(channel));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  proxy.url = Object.assign(new URL(brokerUrl), { port: (server.address() as AddressInfo).port }).href;
  return proxy;
}

test('messages that are never confirmed are logged and tried again, and the others go on in order', async () => {
  const { url, broker, start, complaints } = await deploy();
  const proxy = await withStuckQueue(broker.url);
  const { Recorder, payloads } = recorder('out');
  const app = await start([Recorder, new Queue('stuck')], { rabbitmq: { url: proxy.url, sendTimeout } });
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const waiting = () => column(url, 'select distinct routing_key from springhare.outbox');

  // More than the relay has in flight at once.
  await db.transaction(async () => {
    for (const n of range(4500)) await rabbit.convertAndSend('stuck', n);
    for (const n of range(20)) await rabbit.convertAndSend('out', n);
  });

  await expect.poll(payloads, patiently).toEqual(range(20));
  await expect.poll(waiting, patiently).toEqual(['stuck']);
  await expect.poll(() => proxy.tries, patiently).toBeGreaterThan(1);
  expect(complaints()).toContainEqual(expect.stringMatching(/queue "stuck" waits in the outbox.*has not confirmed/));
  proxy.isStuck = false;
  await expect.poll(waiting, patiently).toEqual([]);
});

test('a connection that is silent for longer than the send timeout costs no message its place', async () => {
  const { url, broker, start } = await deploy();
  const proxy = await FaultProxy.start(broker.url);
  const { Recorder, payloads } = recorder('out');
  // Long enough for a busy machine to confirm, once the silence is over.
  const app = await start([Recorder], { rabbitmq: { url: proxy.url, sendTimeout: 1500 } });
  onTestFinished(() => app.close().then(() => proxy.close()));
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const commit = (n: number) => db.transaction(() => rabbit.convertAndSend('out', n));
  await commit(0);
  await expect.poll(() => column(url, 'select id from springhare.outbox')).toEqual([]);

  proxy.stall();
  for (const n of [1, 2]) {
    await commit(n);
    await expect(rabbit.convertAndSend('', 'none', 0, { mandatory: false })).rejects.toMatchObject({
      code: 'SEND_TIMEOUT',
    });
  }
  await commit(3);
  expect(await column(url, 'select refusals from springhare.outbox')).toEqual([0, 0, 0]);
  proxy.resume();

  await expect.poll(payloads).toEqual(range(4));
});

test('a backlog with large bodies keeps its order, also that of a transaction which commits late', async () => {
  const { url, broker, start } = await deploy();
  const proxy = await FaultProxy.start(broker.url);
  const { Recorder, payloads } = recorder('out');
  const app = await start([Recorder], { rabbitmq: { url: proxy.url } });
  onTestFinished(() => app.close().then(() => proxy.close()));
  const [db, rabbit] = [app.get(Database), app.get(RabbitTemplate)];
  const send = (n: number | string, size = 0) => rabbit.convertAndSend('out', { n, filler: 'x'.repeat(size) });
  const [written, mayCommit] = [gate(), gate()];
  const late = db.transaction(async () => {
    await send('late');
    // The statement has the row written, with the lowest id of all.
    await db.query('select 1').then(written.open);
    await mayCommit.opened;
  });
  await written.opened;

  // The large ones cut the second fetch short and fill the flight, so the relay stops halfway through its list.
  proxy.stall();
  await db.transaction(async () => {
    for (const n of range(1300)) await send(n, n >= 600 && n < 620 ? 2 ** 20 : 0);
  });
  const sending = () => app.connection().connectionFactory.parts.work.of.sending.count;
  await expect.poll(sending).toBeGreaterThan(600);
  mayCommit.open();
  await late;
  await db.transaction(() => send('after'));
  proxy.resume();

  await expect.poll(() => column(url, 'select count(*)::int from springhare.outbox'), patiently).toEqual([0]);
  await expect.poll(() => payloads().length).toBe(1302);
  const arrived = payloads().map(({ n }) => n);
  expect(arrived.filter((n) => n !== 'late')).toEqual([...range(1300), 'after']);
  expect(arrived.at(-1)).toBe('after');
});
