import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  FrameType,
  frame,
  methodFrame,
  protocolHeader,
  publishFrames,
  Typed,
} from '../../../../test/support/wire/index.js';
import { Connection } from '../../src/amqp/connection.js';
import { createModel, DAY } from '../model/support.js';

const runs = Number(process.env.FUZZ_RUNS ?? 2000);
const RUNS_PER_BROKER = 50;
let state = Number(process.env.FUZZ_SEED ?? 1);

function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const pick = (items) => items[below(items.length)];

const numbers = Object.fromEntries([...'bBsuIilTfd'].map((tag) => [tag, new Typed(tag, 7)]));
const everyType = { ...numbers, text: 'é', bytes: Buffer.of(255), none: null, list: [1, ['a'], { yes: true }] };
const on1 = (name, fields = {}) => methodFrame(1, name, fields);
const publish = (exchange, routingKey, properties = {}, body = 'body') =>
  publishFrames(1, { exchange, routingKey, mandatory: true }, body, properties);
const exchange = (name, type, args = {}) => on1('exchange.declare', { exchange: name, type, arguments: args });
const queue = (name, args) => on1('queue.declare', { queue: name, durable: true, arguments: args });
const bind = (name, from, routingKey, args = {}) =>
  on1('queue.bind', { queue: name, exchange: from, routingKey, arguments: args });

const handshake = [
  protocolHeader,
  methodFrame(0, 'connection.start-ok', {
    clientProperties: everyType,
    mechanism: 'PLAIN',
    response: '\0guest\0guest',
  }),
  methodFrame(0, 'connection.tune-ok', { channelMax: 4, frameMax: 8192 }),
  methodFrame(0, 'connection.open', { vhost: '/' }),
  on1('channel.open'),
];
const setUp = [
  exchange('t', 'topic', { 'alternate-exchange': 'h' }),
  exchange('h', 'headers'),
  exchange('d', 'x-delayed-message', { 'x-delayed-type': 'direct' }),
  exchange('c', 'x-consistent-hash', { 'hash-header': 'list' }),
  queue('a', { 'x-max-priority': 3, 'x-max-length': 4, 'x-dead-letter-exchange': 't', 'x-message-ttl': 50 }),
  queue('b', { 'x-queue-type': 'quorum', 'x-delivery-limit': 1, 'x-dead-letter-exchange': 'd', 'x-expires': 900 }),
  bind('b', 't', '#.b.*'),
  bind('a', 'h', '', { 'x-match': 'any', ...everyType }),
  bind('a', 'd', 'a'),
  bind('b', 'c', '2'),
  on1('exchange.bind', { source: 't', destination: 'c', routingKey: '#' }),
];
const traffic = [
  publish('', 'a', { priority: 2, expiration: '20', deliveryMode: 2, userId: 'guest', timestamp: 5 }),
  publish('t', 'a.b.c', { headers: { CC: ['x.b.y'], BCC: ['a'], 'x-death': [{ count: 1 }] } }),
  publish('h', '', { headers: everyType, contentType: 'text/plain', messageId: 'm' }, ''),
  publish('d', 'a', { headers: { 'x-delay': 30 } }, 'large'.repeat(600)),
  publish('', 'b', { replyTo: 'amq.rabbitmq.reply-to' }),
  on1('basic.consume', { queue: 'amq.rabbitmq.reply-to', noAck: true }),
  on1('basic.consume', { queue: 'a', consumerTag: 'one', arguments: { 'x-priority': 1 } }),
  on1('basic.consume', { queue: 'b' }),
  on1('basic.get', { queue: 'b' }),
  on1('basic.qos', { prefetchCount: 2 }),
  on1('basic.ack', { deliveryTag: 1 }),
  on1('basic.nack', { multiple: true }),
  on1('basic.reject', { deliveryTag: 2, requeue: true }),
  on1('basic.recover', { requeue: true }),
  on1('basic.cancel', { consumerTag: 'one' }),
  on1('confirm.select'),
  Buffer.concat([on1('tx.select'), publish('', 'a'), on1('tx.commit'), on1('tx.rollback')]),
  on1('queue.declare', { exclusive: true }),
  on1('queue.purge', { queue: 'a' }),
  on1('queue.unbind', { queue: 'a', exchange: 'd', routingKey: 'a' }),
  on1('queue.delete', { queue: 'b' }),
  on1('exchange.delete', { exchange: 'd' }),
  Buffer.concat([on1('channel.close-ok'), on1('channel.open')]),
  Buffer.concat([on1('channel.close'), on1('channel.open')]),
  methodFrame(0, 'connection.update-secret'),
  frame(FrameType.heartbeat, 0, Buffer.alloc(0)),
];

function mutate(original: Buffer): Buffer {
  const bytes = Buffer.from(original);
  const at = below(bytes.length);
  const payloadEnd = bytes.length >= 8 ? bytes.readUInt32BE(3) + 7 : Infinity;
  const mutation = below(payloadEnd < bytes.length ? 8 : 6);
  if (mutation === 0) return bytes.subarray(0, at + 1);
  if (mutation === 1) return Buffer.concat([bytes.subarray(0, at), pick(traffic), bytes.subarray(at)]);
  if (mutation === 2) return bytes.fill(pick([0, 0xff]), at, Math.min(bytes.length, at + 4));
  if (mutation === 3) bytes[at]! ^= 1 << below(8);
  else if (mutation < 6) bytes[at] = pick([below(256), bytes[at]! + 1, 'AFSxV'.charCodeAt(below(5))]);
  else {
    // The framing stays right, so that the damage reaches the method.
    const payload = mutate(
      Buffer.concat([bytes.subarray(7, payloadEnd), Buffer.alloc(below(2) + Number(payloadEnd === 7))]),
    );
    return Buffer.concat([frame(bytes[0]!, bytes.readUInt16BE(1), payload), bytes.subarray(payloadEnd + 1)]);
  }
  return bytes;
}

function conversation(): Buffer {
  const parts = [...handshake, ...setUp, ...Array.from({ length: 12 }, () => pick(traffic))];
  for (let count = 1 + below(3); count > 0; count--) {
    const index = below(5) === 0 ? below(parts.length) : parts.length - 1 - below(16);
    parts[index] = mutate(parts[index]);
  }
  return Buffer.concat([...parts, methodFrame(0, 'connection.close')]);
}

function isWellFramed(output: Buffer) {
  if (output.equals(protocolHeader)) return true;
  let at = 0;
  while (at + 8 <= output.length && output[at + 7 + output.readUInt32BE(at + 3)] === 0xce) {
    at += 8 + output.readUInt32BE(at + 3);
  }
  return at === output.length;
}

function connect(model, input: Buffer) {
  const output: Buffer[] = [];
  const write = (chunk, _encoding, done) => done(void output.push(Buffer.from(chunk)));
  const socket = Object.assign(new Duplex({ read() {}, write }), { remoteAddress: '127.0.0.1' });
  new Connection(socket as any, model);
  for (let at = 0, size = 0; at < input.length; at += size) {
    size = 1 + below(2000);
    socket.push(input.subarray(at, at + size));
  }
  return { socket, output };
}

test(`${runs} damaged conversations each cost only their own connection`, {
  timeout: 180_000 + runs * 20,
}, async () => {
  for (let done = 0; done < runs; done += RUNS_PER_BROKER) {
    const seed = `FUZZ_SEED=${state} FUZZ_RUNS=${RUNS_PER_BROKER}`;
    const { model, vhost, session, clock, logger } = createModel();
    for (let run = 0; run < RUNS_PER_BROKER; run++) {
      const { socket, output } = connect(model, conversation());
      await setImmediate();
      clock.advance(below(100));
      await setImmediate();
      await new Promise((resolve) => socket.destroy().once('close', resolve));
      if (!isWellFramed(Buffer.concat(output))) expect.fail(`The broker wrote a broken frame. ${seed}`);
    }
    clock.advance(DAY);
    expect([...model.sessions].filter((other) => other !== session).length, seed).toBe(0);
    model.deleteVhost(vhost);
    await model.close();
    expect([logger.lines.error, model.memory.used], seed).toEqual([[], 0]);
  }
});
