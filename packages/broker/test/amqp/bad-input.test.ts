import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import {
  encode,
  frame,
  headerFrame,
  methodFrame,
  protocolHeader,
  publishFrames,
  Typed,
} from '../../../../test/support/wire/index.js';
import { closeText, startBroker } from './support.js';

const toQ = { routingKey: 'q' };
const publishMethod = (channel = 1) => methodFrame(channel, 'basic.publish', toQ);

function nested(depth) {
  const bytes = Buffer.alloc(depth * 5);
  for (let level = 0; level < depth; level++) {
    bytes.writeUInt32BE(bytes.length - level * 5 - 5, level * 5);
    bytes.write('A', level * 5 + 4);
  }
  return new Typed('A', bytes.subarray(0, -1));
}

const brokenHeaders = Buffer.concat([
  headerFrame(1, 0).subarray(7, 19),
  Buffer.of(0x20, 0),
  encode('longstr', '\x01k?'),
]);

test.for([
  ['garbage', Buffer.alloc(64, 0x55), 'FRAME_ERROR - type 85, all octets = <<>>: {frame_too_large,1431655765,131064}'],
  ['an unknown frame type', frame(9, 1, Buffer.of(1)), 'FRAME_ERROR - type 9, all octets = <<1>>: unknown_frame'],
  ['a wrong end marker', frame(1, 1, Buffer.of(1)).fill(0, 8), 'invalid_frame_end_marker,0'],
  ['a method that is cut short', frame(1, 1, publishMethod().subarray(7, 14)), 'runs past the end of its frame'],
  ['an unknown method', frame(1, 1, Buffer.of(0, 60, 0, 99)), 'COMMAND_INVALID - unimplemented method'],
  ['a body without a publish', frame(3, 1, Buffer.of(1)), 'UNEXPECTED_FRAME - expected method frame'],
  [
    'a body longer than announced',
    [publishMethod(), headerFrame(1, 1), frame(3, 1, Buffer.of(1, 2))],
    'body is longer',
  ],
  ['headers that no consumer could read', [publishMethod(), frame(2, 1, brokenHeaders)], 'unknown field type 63'],
  [
    'headers nested 20,000 deep',
    publishFrames(1, toQ, '', { headers: { deep: nested(20_000) } }),
    'more than 100 levels',
  ],
] as const)('%s costs that connection alone, and is explained', async ([, bytes, text]) => {
  const { wire, client, queue } = await startBroker();
  const { channel, publish } = await client();
  await channel.assertQueue('q');
  const offender = await wire();
  offender.socket.write(Buffer.concat([bytes].flat()));
  expect(await closeText(offender)).toContain(text);
  await publish('', 'q', 'fine');
  expect(queue('q').messageCount).toBe(1);
});

test('a client of another protocol is told which one is spoken here', async () => {
  const { wire, log } = await startBroker();
  const { socket } = await wire(false);
  socket.removeAllListeners('data').write('GET / HTTP/1.1\r\n\r\n');
  expect(await once(socket, 'data')).toEqual([protocolHeader]);
  await once(socket, 'close');
  expect(log.warn).toEqual([expect.stringContaining('does not speak AMQP 0-9-1')]);
});

test('a message that is cut off is not enqueued, and what the client held goes back', async () => {
  const { wire, queue } = await startBroker();
  const client = await wire();
  await client.call(1, 'queue.declare', { queue: 'q' });
  client.socket.write(publishFrames(1, toQ, 'whole'));
  await client.call(1, 'basic.get', { queue: 'q' });
  client.socket.end(publishFrames(1, toQ, Buffer.alloc(200_000)).subarray(0, -1));
  await expect.poll(() => [queue('q').messageCount, queue('q').messageBytes]).toEqual([1, 'whole'.length]);
});

test('a message over the limit is refused from its header, and the connection goes on', async () => {
  const { wire } = await startBroker({ maxMessageSize: 1000 });
  const client = await wire();
  client.socket.write(Buffer.concat([publishMethod(), headerFrame(1, 2 ** 40), frame(3, 1, Buffer.alloc(5000))]));
  expect(await closeText(client)).toBe(
    `PRECONDITION_FAILED - message size ${2 ** 40} is larger than configured max size 1000`,
  );
  expect((await client.call(2, 'channel.open')).name).toBe('channel.open-ok');
});

test('a message of exactly 16 MiB arrives whole, in frames of the size that its consumer negotiated', async () => {
  const { broker, client } = await startBroker();
  const { channel, publish } = await client();
  const body = randomBytes(16 * 2 ** 20);
  await channel.assertQueue('q');
  await publish('', 'q', body);
  const got = await (await client(`${broker.url}?frameMax=8192`)).channel.get('q');
  expect((got as any).content.equals(body)).toBe(true);
});

test('bodies that never finish cannot take unbounded memory', { timeout: 180_000 }, async () => {
  const { wire } = await startBroker();
  const client = await wire();
  const crumbs = Buffer.concat(new Array(2 ** 12).fill(frame(3, 1, Buffer.alloc(0))));
  client.socket.write(Buffer.concat([publishMethod(), headerFrame(1, 1000), ...new Array(2 ** 9).fill(crumbs)]));
  client.socket.write(frame(3, 1, Buffer.alloc(1000)));
  expect((await client.call(1, 'channel.flow', { active: true })).name).toBe('channel.flow-ok');

  const bytes = Buffer.concat(new Array(2 ** 12).fill(frame(3, 1, Buffer.of(1))));
  client.socket.write(Buffer.concat([publishMethod(), headerFrame(1, 2 ** 24), ...new Array(2 ** 9).fill(bytes)]));
  expect(await closeText(client)).toMatch(/^RESOURCE_ERROR - unfinished messages/);
});

test('a client cannot open more channels than it negotiated', async () => {
  const { wire } = await startBroker({ channelMax: 2 });
  const client = await wire();
  await client.call(2, 'channel.open');
  client.send(3, 'channel.open');
  expect(await closeText(client)).toContain('number of channels opened (2) has reached the negotiated channel_max (2)');
});

test('a frame_max of 4096 is refused as RabbitMQ refuses it, and the log says why', async () => {
  const { wire, log } = await startBroker();
  const text = 'NOT_ALLOWED - negotiated frame_max = 4096 is lower than the minimum allowed value (8192)';
  expect((await (await wire(false)).handshake({ frameMax: 4096 })).fields.replyText).toBe(text);
  expect(log.warn).toEqual([expect.stringContaining(text)]);
});

test('a client that does not finish its handshake is dropped', async () => {
  const { wire, log } = await startBroker({ handshakeTimeout: 50 });
  const client = await wire(false);
  client.socket.write(protocolHeader);
  await client.take(() => false);
  expect(log.warn).toEqual([expect.stringContaining('its handshake took over 50 ms')]);
});

test('a refused login is logged on one line, and without the password', async () => {
  const { wire, log } = await startBroker();
  await (await wire(false)).handshake({ response: '\0eve\n[forged]\0hunter2' });
  expect(log.warn).toEqual([expect.stringContaining("Login as 'eve\\u000a[forged]' from 127.0.0.1 refused")]);
  expect(JSON.stringify(log)).not.toContain('hunter2');
});

test('a consumer that stops reading leaves the rest on the queue for others', async () => {
  const { wire, client, queue } = await startBroker();
  const { channel, publish } = await client();
  await channel.assertQueue('q');
  const stuck = await wire();
  await stuck.call(1, 'basic.consume', { queue: 'q', noAck: true });
  stuck.socket.pause();
  await Promise.all(Array.from({ length: 200 }, () => publish('', 'q', Buffer.alloc(200_000))));
  expect(queue('q').messageCount).toBeGreaterThan(50);
  await channel.consume('q', () => {}, { noAck: true });
  await expect.poll(() => queue('q').messageCount).toBe(0);
});

test('a client that does not read its replies is not read from, until it does', async () => {
  const { broker, wire } = await startBroker();
  const { socket } = await wire();
  const { counters } = broker.model.vhosts.get('/')!;
  const returned = publishFrames(1, { routingKey: 'nowhere', mandatory: true }, Buffer.alloc(2 ** 20));
  socket.removeAllListeners('data').pause();
  for (let count = 0; count < 80; count++) socket.write(returned);
  const isPaused = () => ([...broker.model.sessions][0]!.connection!.socket as any).isPaused();
  await expect.poll(() => counters.publish >= 32 && isPaused()).toBe(true);
  await wire();
  expect(counters.publish).toBeLessThan(60);
  socket.resume();
  await expect.poll(() => counters.returnUnroutable).toBe(80);
});

test('a requester that never reads its direct replies is dropped', async () => {
  const { wire, log } = await startBroker({ maxMessageSize: 2 ** 20 });
  const [requester, responder] = [await wire(), await wire()];
  await responder.call(1, 'queue.declare', { queue: 'q' });
  await responder.call(1, 'basic.consume', { queue: 'q', noAck: true });
  await requester.call(1, 'basic.consume', { queue: 'amq.rabbitmq.reply-to', noAck: true });
  requester.socket.pause().write(publishFrames(1, toQ, '', { replyTo: 'amq.rabbitmq.reply-to' }));
  const reply = publishFrames(1, { routingKey: (await responder.take()).properties!.replyTo }, Buffer.alloc(2 ** 20));
  for (let count = 0; count < 160; count++) responder.socket.write(reply);
  await expect.poll(() => log.warn).toEqual([expect.stringMatching(/it has left \d+ bytes unread/)]);
});
