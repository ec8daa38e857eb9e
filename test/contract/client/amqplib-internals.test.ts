// What connection/amqplib-internals.ts takes for granted. Run this first after a change of amqplib's version.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import amqplib from 'amqplib';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import * as internals from '../../../packages/client/src/connection/amqplib-internals.js';
import { unique, useTarget } from '../../support/target.js';
import { headerFrame, methodFrame } from '../../support/wire/index.js';

const target = useTarget();

async function open(query = '') {
  const model = await amqplib.connect(`${target.url}?heartbeat=7${query}`, { noDelay: true });
  model.on('error', () => {});
  onTestFinished(() => model.close().catch(() => {}));
  internals.writeDirectly(model);
  internals.readDirectly(model);
  const channel = await model.createConfirmChannel();
  const { queue } = await channel.assertQueue('', { exclusive: true });
  const fields = { exchange: '', routingKey: queue, mandatory: true, type: 'note' };
  return { model, channel, queue, fields, socket: internals.socketOf(model) };
}

test('package.json names the one version that is installed', () => {
  const { version } = JSON.parse(readFileSync('node_modules/amqplib/package.json', 'utf8'));
  expect(manifest.dependencies.amqplib).toBe(version);
});

test('the socket and the agreed heartbeat are found, and an error on the socket is the reason for closing', async () => {
  const { model, socket } = await open();
  expect([socket instanceof Socket, internals.heartbeatOf(model)]).toEqual([true, 7000]);
  const closed = new Promise((resolve) => model.once('close', resolve));
  const reason = new Error('ours');
  socket.destroy(reason);
  expect(await closed).toBe(reason);
});

test('frames reach the socket at once, and a channel hears when it has drained', async () => {
  const { channel, fields, socket } = await open();
  internals.onConfirm(channel, () => {});
  const before = socket.bytesWritten;
  const body = Buffer.alloc(12_000_000);
  expect(internals.sendMessage(channel, fields, body)).toBe(false);
  expect(socket.bytesWritten - before).toBeGreaterThan(body.length);
  await once(channel, 'drain');
});

test('encoding writes nothing, and decoding reads nothing', async () => {
  const { channel, fields, socket } = await open();
  const before = socket.bytesWritten;
  for (const properties of [{ type: 'note' }, { type: 'note', headers: { pad: 'x'.repeat(5000) } }]) {
    const { method, header } = internals.encodePublish(channel, { ...fields, ...properties });
    expect([method, header]).toEqual([methodFrame(1, 'basic.publish', fields), headerFrame(1, 0, properties)]);
    expect(internals.decodeProperties(channel, header)).toEqual(properties);
  }
  expect(socket.bytesWritten).toBe(before);
});

test.each([0, 10, 200_000])(
  'frames with a body of %i bytes are sent, and the properties come back with their bytes',
  async (size) => {
    const { channel, fields, queue } = await open();
    internals.onConfirm(channel, () => {});
    internals.sendFrames(channel, internals.encodePublish(channel, fields), Buffer.alloc(size));
    await once(channel, 'ack');
    const { content, properties } = (await channel.get(queue)) as any;
    const frame = headerFrame(1, size, { type: 'note' });
    expect([content.length, internals.wireFormIn(properties)]).toEqual([
      size,
      frame.subarray(19, -1).toString('latin1'),
    ]);
  },
);

test('the agreed frame size is known, and a larger one needs no check', async () => {
  const headers = (length) => ({ headers: { pad: 'x'.repeat(length) } });
  const send = ({ channel, fields }, length) =>
    internals.sendMessage(channel, { ...fields, ...headers(length) }, Buffer.of(1));
  const [small, usual] = [await open('&frameMax=8192'), await open()];
  expect(() => send(small, 9000)).toThrow('frame_max is 8192');
  expect(() => send(usual, 65_536)).toThrow('65536 byte');
});

test("confirms come by tag, and amqplib's own window stays out of it", async () => {
  const { channel, fields } = await open();
  const { queue: full } = await channel.assertQueue('', { exclusive: true, maxLength: 0, overflow: 'reject-publish' });
  const confirms = [];
  internals.onConfirm(channel, (tag, _multiple, accepted) => confirms.push([tag, accepted]));
  for (const [index, routingKey] of [fields.routingKey, full].entries()) {
    internals.sendMessage(channel, { ...fields, routingKey }, Buffer.of(1));
    await expect.poll(() => confirms.at(-1)).toEqual([index + 1, routingKey !== full]);
  }
  expect((channel as any).lwm).toBe(1);
});

test('a tag is enough to settle a delivery, and a transaction commits', async () => {
  const { model, queue } = await open();
  const channel = await model.createChannel();
  await internals.callTx(channel, 'select');
  for (const body of 'abc') channel.sendToQueue(queue, Buffer.from(body));
  expect(await channel.get(queue)).toBe(false);
  await internals.callTx(channel, 'commit');

  const getter = await model.createChannel();
  for (const _ of 'abc') await getter.get(queue);
  getter.ack(internals.deliveryWith(1));
  getter.reject(internals.deliveryWith(2), false);
  getter.nack(internals.deliveryWith(3), false, true);
  await getter.close();
  expect(String(((await channel.get(queue)) as any).content)).toBe('c');
});

test.each(['channel', 'model'])('nothing is encoded or sent once the %s is closing', async (closing) => {
  const opened = await open();
  const { channel, fields } = opened;
  const closed = opened[closing].close();
  const refused = expect.toSatisfy(internals.isUseAfterClose);
  expect(() => internals.encodePublish(channel, fields)).toThrow(refused);
  expect(() => internals.sendMessage(channel, fields, Buffer.of(1))).toThrow(refused);
  await closed;
});

test('deliveries that are read in place come out as amqplib decodes them', async () => {
  const deliveriesOf = async (channel) => {
    await channel.assertQueue(queue, { autoDelete: true });
    await channel.bindQueue(queue, 'amq.topic', `${queue}.#`);
    const seen = [];
    await channel.consume(queue, (it) => it && seen.push([it.fields, it.content]), {
      noAck: true,
      consumerTag: 'c',
    });
    for (let n = 0; n < 300; n++) channel.publish('amq.topic', `${queue}.${(n >> 2) % 11}`, Buffer.alloc(n * 7, n));
    await expect.poll(() => seen.length).toBe(300);
    await channel.deleteQueue(queue);
    return seen;
  };
  const queue = unique('q');
  const plain = await amqplib.connect(target.url);
  onTestFinished(() => plain.close());
  const { model } = await open();
  expect(await deliveriesOf(await model.createChannel())).toEqual(await deliveriesOf(await plain.createChannel()));
});

test("a channel gives its connection's outflow until it starts to close", async () => {
  const { channel } = await open();
  expect(internals.outflowOf(channel)).toBeDefined();
  const closing = channel.close();
  expect(internals.outflowOf(channel)).toBeUndefined();
  await closing;
});
