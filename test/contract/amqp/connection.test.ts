import { once } from 'node:events';
import { expect, test } from 'vitest';
import { rabbitmqVersion } from '../../support/target.js';
import {
  encode,
  FrameType,
  frame,
  headerFrame,
  methodFrame,
  protocolHeader,
  publishFrames,
} from '../../support/wire/index.js';
import { closing, onRabbitmq3, useSession } from './session.js';

const session = useSession();

test('announces the extensions that clients look for', async () => {
  const wire = session.socket();
  wire.socket.write(protocolHeader);
  const { fields } = await wire.take();
  expect(fields).toMatchObject({ major: 0, minor: 9, locales: 'en_US' });
  expect(fields.mechanisms.split(' ')).toEqual(expect.arrayContaining(['PLAIN', 'AMQPLAIN']));
  expect(fields.serverProperties.capabilities).toEqual({
    publisher_confirms: true,
    exchange_exchange_bindings: true,
    'basic.nack': true,
    consumer_cancel_notify: true,
    'connection.blocked': true,
    consumer_priorities: true,
    authentication_failure_close: true,
    per_consumer_qos: true,
    direct_reply_to: true,
    ...(!rabbitmqVersion && { undelivered_notices: true }),
  });
});

test('answers another protocol with a protocol header, and hangs up', async () => {
  const wire = session.socket();
  wire.socket.removeAllListeners('data').write('GET / HTTP/1.1\r\n\r\n');
  const [answer] = await once(wire.socket, 'data');
  expect(answer.toString('latin1')).toMatch(/^AMQP.{4}$/s);
  expect(await closing(wire)).toBe('end');
});

test('logs in with AMQPLAIN', async () => {
  const { username, password } = new URL(session.url);
  const login = { LOGIN: decodeURIComponent(username || 'guest'), PASSWORD: decodeURIComponent(password || 'guest') };
  const answer = await session
    .socket()
    .handshake({ mechanism: 'AMQPLAIN', response: encode('table', login).subarray(4) });
  expect(answer.name).toBe('connection.open-ok');
});

test('refuses a wrong password', async () => {
  expect((await session.socket().handshake({ response: '\0guest\0wrong' })).fields).toMatchObject({
    replyCode: 403,
    replyText:
      'ACCESS_REFUSED - Login was refused using authentication mechanism PLAIN. For details see the broker logfile.',
  });
});

test('refuses a missing vhost', async () => {
  expect((await session.socket().handshake({ vhost: 'nowhere' })).fields).toEqual({
    replyCode: 530,
    replyText: 'NOT_ALLOWED - vhost nowhere not found',
    classId: 10,
    methodId: 40,
  });
});

test('splits a body to fit the negotiated frame size', async () => {
  const queue = await session.queue();
  const body = Buffer.alloc(300_000, 'abcdefg');
  await session.publish('', queue, body);
  const wire = await session.wire({ frameMax: 8192 });
  expect((await wire.call(1, 'basic.get', { queue })).body!.equals(body)).toBe(true);
  expect(wire.largestFrame).toBe(8192);
});

test('reads frames however the bytes are split', async () => {
  const queue = await session.queue();
  const wire = await session.wire();
  for (const byte of publishFrames(1, { routingKey: queue }, 'in pieces'))
    await new Promise((resolve) => wire.socket.write(Buffer.of(byte), () => setImmediate(resolve)));
  expect((await session.next(queue)).content.toString()).toBe('in pieces');
});

test('takes publishes whose frames are interleaved across channels', async () => {
  const queue = await session.queue();
  const wire = await session.wire();
  await wire.call(2, 'channel.open');
  for (const channel of [1, 2]) wire.send(channel, 'basic.publish', { routingKey: queue });
  for (const channel of [1, 2]) wire.socket.write(headerFrame(channel, 2));
  for (const channel of [1, 2, 2, 1]) wire.socket.write(frame(FrameType.body, channel, Buffer.from(`${channel}`)));
  await expect.poll(() => session.depth(queue)).toBe(2);
  expect((await session.texts(queue)).sort()).toEqual(['11', '22']);
});

test('sends heartbeats, and drops a client that sends none', async () => {
  const wire = await session.wire({ heartbeat: 1 });
  expect(await closing(wire)).toBe('end');
  expect(wire.heartbeats).toBeGreaterThan(0);
});

test('refuses a channel past the negotiated limit', async () => {
  const wire = await session.wire({ channelMax: 1 });
  wire.send(2, 'channel.open');
  expect(await closing(wire)).toBe(
    'connection.close 530 NOT_ALLOWED - number of channels opened (1) has reached the negotiated channel_max (1)',
  );
});

test('names the failed method, ignores the channel until close-ok, and then lets its number be used again', async () => {
  const wire = await session.wire();
  const refusal = await wire.call(1, 'basic.get', { queue: 'missing' });
  expect(refusal).toMatchObject({ name: 'channel.close', fields: { replyCode: 404, classId: 60, methodId: 70 } });
  wire.send(1, 'tx.select');
  wire.send(1, 'channel.close-ok');
  expect((await wire.call(1, 'channel.open')).name).toBe('channel.open-ok');
  expect(wire.inbox).toEqual([]);
});

test('answers a channel.close that crosses its own', async () => {
  const wire = await session.wire();
  await wire.call(1, 'basic.get', { queue: 'missing' });
  expect((await wire.call(1, 'channel.close', { replyCode: 200 })).name).toBe('channel.close-ok');
});

test('sends no answer to a nowait method', async () => {
  const [queue, exchange] = [await session.queue(), await session.exchange('direct')];
  const wire = await session.wire();
  const fields = {
    queue,
    exchange,
    type: 'direct',
    durable: true,
    source: exchange,
    destination: exchange,
    consumerTag: 'c',
  };
  const methods = [
    'exchange.declare',
    'queue.declare',
    'queue.bind',
    'exchange.bind',
    'exchange.unbind',
    'basic.consume',
    'basic.cancel',
    'queue.purge',
    'confirm.select',
    'queue.delete',
    'exchange.delete',
  ] as const;
  for (const name of methods) wire.send(1, name, { ...fields, nowait: true });
  expect((await wire.call(1, 'channel.flow', { active: true })).fields).toEqual({ active: true });
  expect(wire.inbox).toEqual([]);
  expect(await session.exists('queue', queue)).toBe(false);
});

test('accepts a new secret', async () => {
  const wire = await session.wire();
  const answer = await wire.call(0, 'connection.update-secret', { secret: 'guest', reason: 'rotation' });
  expect(answer.name).toBe('connection.update-secret-ok');
});

const publish = methodFrame(1, 'basic.publish');

test.for([
  ['a second channel.open', methodFrame(1, 'channel.open'), "504 CHANNEL_ERROR - second 'channel.open' seen"],
  ['a channel that is not open', methodFrame(2, 'tx.select'), "504 CHANNEL_ERROR - expected 'channel.open'"],
  ['channel.flow', methodFrame(1, 'channel.flow'), '540 NOT_IMPLEMENTED - active=false'],
  ['a prefetch size', methodFrame(1, 'basic.qos', { prefetchSize: 1 }), '540 NOT_IMPLEMENTED - prefetch_size!=0 (1)'],
  ['recover without requeue', methodFrame(1, 'basic.recover'), '540 NOT_IMPLEMENTED - requeue=false'],
  ['an immediate publish', publishFrames(1, { immediate: true }, ''), '540 NOT_IMPLEMENTED - immediate=true'],
  [
    'a method in place of a content header',
    Buffer.concat([publish, publish]),
    '505 UNEXPECTED_FRAME - expected content header for class 60, got non content header frame instead',
  ],
  [
    'a method in place of a body',
    Buffer.concat([publish, headerFrame(1, 5), publish]),
    '505 UNEXPECTED_FRAME - expected content body, got non content body frame instead',
  ],
  [
    'a body with no method',
    frame(FrameType.body, 1, Buffer.of(1)),
    '505 UNEXPECTED_FRAME - expected method frame, got non method frame instead',
  ],
  ['a wrong frame end', Buffer.concat([publish.subarray(0, -1), Buffer.of(0)]), '501 FRAME_ERROR - type 1,'],
  ['an unknown frame type', frame(9, 1, Buffer.of(1)), '501 FRAME_ERROR - type 9,'],
  ['a frame that is too large', frame(FrameType.body, 1, Buffer.alloc(140_000)), '501 FRAME_ERROR - type 3,'],
] as const)('closes only the connection that sends %s', async ([, bytes, expected]) => {
  const wire = await session.wire();
  wire.socket.write(bytes);
  expect(await closing(wire)).toContain(`connection.close ${expected}`);
  await session.channel.checkExchange('amq.direct');
});

// The limit was 128 MiB before 4.0.
test.skipIf(onRabbitmq3)('refuses a message over 16 MiB', async () => {
  const wire = await session.wire();
  wire.socket.write(publishFrames(1, {}, Buffer.alloc(16 * 2 ** 20 + 1)));
  expect(await closing(wire)).toBe(
    'channel.close 406 PRECONDITION_FAILED - message size 16777217 is larger than configured max size 16777216',
  );
});

test('leaves it to the client to hang up after close-ok', async () => {
  const [wire, later] = [session.socket(), session.socket()];
  await wire.handshake();
  expect(await wire.call(0, 'connection.close', { replyCode: 200 })).toMatchObject({ name: 'connection.close-ok' });
  // An end that came with the answer has arrived by the time that another handshake is done.
  await later.handshake();
  expect(wire.socket.readableEnded).toBe(false);
});
