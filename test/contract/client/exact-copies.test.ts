import { inspect } from 'node:util';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Message, MessageProperties } from '#client';
import { splitProperties, splitTable } from '../../../packages/client/src/connection/header-frame.js';
import { sizeOf } from '../../../packages/client/src/message.js';
import { useTarget } from '../../support/target.js';
import { encode, headerFrame, publishFrames, Typed, Wire } from '../../support/wire/index.js';
import { connect, fail } from './setup.js';

const target = useTarget();

const bytes = (minLength, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength }).map((it) => Buffer.from(it));
const WIDTHS = { b: 1, B: 1, s: 2, u: 2, I: 4, i: 4, l: 8, T: 8, D: 5 };
const text = fc.string({ unit: 'grapheme', maxLength: 5 });
const name = fc.oneof(text, fc.constantFrom('!', '__proto__', 'toString', 'value', '7'));
const tableOf = (value) => fc.array(fc.tuple(name, value), { maxLength: 6 }).map(Object.fromEntries);
const { field } = fc.letrec((tie) => ({
  field: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(...Object.entries(WIDTHS).map(([tag, width]) => bytes(width).map((it) => new Typed(tag, it)))),
    fc.float({ noNaN: true, noDefaultInfinity: true }).map((it) => new Typed('f', it)),
    fc.double({ noNaN: true, noDefaultInfinity: true }).map((it) => new Typed('d', it)),
    fc.nat(1).map((bit) => new Typed('t', Buffer.of(bit))),
    fc.nat().map((seconds) => new Typed('T', seconds)),
    bytes(0, 20).map((it) => new Typed('S', encode('longstr', it))),
    fc.oneof(text, bytes(0, 20), fc.constant(null)),
    fc.array(tie('field'), { maxLength: 4 }),
    tableOf(tie('field')),
  ),
}));
const shortString = fc.oneof(text, bytes(0, 20), bytes(255));
const anyProperties = fc.record(
  {
    ...Object.fromEntries(
      ['contentType', 'contentEncoding', 'correlationId', 'replyTo', 'messageId', 'type', 'appId', 'clusterId'].map(
        (property) => [property, shortString],
      ),
    ),
    headers: tableOf(field),
    deliveryMode: fc.constantFrom(1, 2),
    priority: fc.nat(255),
    expiration: fc.constantFrom('600000', '0600000'),
    timestamp: fc.oneof(fc.nat(), fc.bigInt(0n, 2n ** 64n - 1n)),
  },
  { requiredKeys: ['messageId', 'deliveryMode'] },
);

/** Another program puts messages in one queue, and reads from a second what Springhare has sent on. */
async function relay() {
  const client = connect(target.url);
  const [from, to] = [await client.queue(), await client.queue()];
  const wire = await Wire.open(target.url);
  onTestFinished(() => wire.close());
  await wire.call(1, 'confirm.select');
  const put = async (queue, properties, body: any = 'body') => {
    wire.socket.write(publishFrames(1, { routingKey: queue }, body, properties));
    await wire.take((it) => it.name === 'basic.ack');
  };
  const take = () => wire.call(1, 'basic.get', { queue: to, noAck: true });
  return {
    ...client,
    from,
    to,
    put,
    take,
    async receive(properties, body?) {
      await put(from, properties, body);
      return client.next(from);
    },
    async sendOn(message, options?) {
      await client.template.send('', to, message, options);
      return take();
    },
  };
}

test('a received message goes out again with the bytes that it came with', async () => {
  const { receive, sendOn, put, take, to } = await relay();
  const bodies = fc.constantFrom(0, 1, 3000, 140_000).map((size) => Buffer.alloc(size, 'b'));
  await fc.assert(
    fc.asyncProperty(anyProperties, bodies, async (properties, body) => {
      await put(to, properties, body);
      const straight = await take();
      const received = await receive(properties, body);
      const copy = await sendOn(new Message(received.body, received.properties.clone()));
      expect(copy.header.toString('hex')).toBe(straight.header.toString('hex'));
      expect(copy.body.equals(body)).toBe(true);
    }),
    { seed: 10, numRuns: 150 },
  );
});

test('every field type keeps its bytes through a retry in the broker, parking and a replay', async () => {
  const { put, from, to, take, listen, template, admin, holds, events } = await relay();
  const samples = fc.sample(anyProperties, { seed: 12, numRuns: 100 });
  // A request is answered and not parked, and a replayed message is persistent and does not expire.
  const all = samples.map(({ replyTo, expiration, ...properties }) => ({ ...properties, deliveryMode: 2 }));
  for (const [n, properties] of all.entries()) await put(from, properties, String(n));
  for (const [n, properties] of all.entries()) await put(to, properties, String(n));
  const straight = [];
  for (const _ of all) straight.push(await take());

  let isMended = false;
  const invoke = (message) => (isMended ? template.send('', to, message) : fail());
  const retry = { maxAttempts: 2, initialInterval: 5, blocking: false };
  await listen(from, { parameters: ['message'], invoke }, { retry, concurrency: 10 });
  await expect.poll(() => events.parked.length).toBe(all.length);
  isMended = true;
  expect([events.retried.length, await admin.replayParked(from)]).toEqual([all.length, all.length]);
  await holds(to, all.length);
  const parts = ({ header }) => {
    const { headers, ...others } = splitProperties(Buffer.concat([Buffer.alloc(7), header]));
    const hex = (bytes) => bytes.toString('hex');
    return [
      Object.entries(others).map(([name, bytes]) => name + hex(bytes)),
      splitTable(headers)
        .map(({ bytes }) => hex(bytes))
        .sort(),
    ];
  };
  for (const _ of all) {
    const copy = await take();
    expect(parts(copy)).toEqual(parts(straight[Number(copy.body)]));
  }
});

test("a listener's messages keep their own bytes, however the socket's reads divide them", async () => {
  const { put, take, from, to, listen, template, holds } = await relay();
  const all = Array.from({ length: 100 }, (_, n) => ({
    headers: { n: new Typed('s', n), pad: 'x'.repeat(n * 97) },
    deliveryMode: 1,
    messageId: `m${n}`,
  }));
  for (const properties of all) await put(from, properties);
  await listen(from, { parameters: ['message'], invoke: (message) => template.send('', to, message) });
  await holds(to, all.length);
  for (const properties of all) expect((await take()).properties).toEqual(properties);
});

test('what is changed, added or removed goes out as on a new message, beside what is not', async () => {
  const { receive, sendOn } = await relay();
  const long = new Typed('l', Buffer.from('7ffffffffffffffd', 'hex'));
  const byte = new Typed('b', 1);
  const message = await receive({
    headers: { long, changed: byte, removed: byte, unset: byte, list: [byte], at: new Typed('T', 5), table: { byte } },
    expiration: '600000',
    type: 'old',
    userId: 'guest',
    clusterId: 'north',
  });
  const { properties } = message;
  properties.setHeader('changed', 2).setHeader('added', 3).setHeader('unset', undefined).removeHeader('removed');
  properties.headers.list.push(4);
  properties.headers.at.setTime(6000);
  Object.assign(properties, { expiration: undefined, type: 'new', priority: 1 });
  const copy = await sendOn(new Message(Buffer.from('another body'), properties));
  const int = (value) => new Typed('I', value);
  expect(copy.properties).toEqual({
    headers: {
      long: new Typed('l', 2 ** 63),
      table: { byte },
      changed: int(2),
      added: int(3),
      list: [int(1), int(4)],
      at: new Typed('T', 6),
    },
    deliveryMode: 2,
    priority: 1,
    messageId: expect.any(String),
    type: 'new',
    clusterId: 'north',
  });
  expect([copy.header.includes(long.value), String(copy.body)]).toEqual([true, 'another body']);
});

test('headers that are moved into a table keep their values', async () => {
  const { receive, sendOn } = await relay();
  const same = {
    long: new Typed('l', 2 ** 40),
    at: new Typed('T', 5),
    never: new Typed('T', 2 ** 63),
    price: new Typed('D', Buffer.of(2, 0, 0, 7, 198)),
    list: [{ text: 'é', bytes: Buffer.of(255), none: null, yes: true }],
  };
  const message = await receive({ headers: { ...same, byte: new Typed('b', -1), half: new Typed('f', 0.5) } });
  message.properties.headers = { moved: message.properties.headers };
  expect((await sendOn(message)).properties.headers).toEqual({
    moved: { ...same, byte: new Typed('I', -1), half: new Typed('d', 0.5) },
  });
});

test('a copy is limited by frame_max alone', async () => {
  const { receive, sendOn, events } = await relay();
  const deep = Array.from({ length: 40 }).reduce((inner) => [inner], 'core');
  const headers = { large: 'x'.repeat(120_000), deep };
  const message = await receive({ headers });
  await expect(sendOn(message, { headers: { more: 'y'.repeat(20_000) } })).rejects.toMatchObject({
    code: 'INVALID_MESSAGE',
    message: expect.stringContaining('frame_max is 131072'),
  });
  const more = 'y'.repeat(10_000);
  expect((await sendOn(message, { headers: { more } })).properties.headers).toEqual({ ...headers, more });
  expect(events.lost).toEqual([]);
});

test('the kept bytes give the size of a message, and show nowhere', async () => {
  const { receive } = await relay();
  const sent = { headers: { pad: 'x'.repeat(1000) }, type: 'note' };
  const message = await receive(sent, 'body');
  expect(sizeOf(message)).toBe('body'.length + headerFrame(1, 0, sent).length - 20);
  const plain = Object.assign(new MessageProperties(), JSON.parse(JSON.stringify(message.properties)));
  expect(message.properties).toStrictEqual(plain);
  expect(inspect(message.properties.clone())).toBe(inspect(plain));
});

test('a 64-bit header is read whole, and a decimal with its sign', async () => {
  const { receive, sendOn } = await relay();
  const long = new Typed('l', Buffer.from('7ffffffffffffffd', 'hex'));
  const others = { nanos: new Typed('T', long.value), debt: new Typed('D', Buffer.from('02fffff83a', 'hex')) };
  const message = await receive({ headers: { long, list: [long], small: new Typed('l', 7), ...others } });
  expect(message.properties.headers).toEqual({
    long: 2n ** 63n - 3n,
    list: [2n ** 63n - 3n],
    small: 7,
    nanos: { '!': 'timestamp', value: 2n ** 63n - 3n },
    debt: { '!': 'decimal', value: { places: 2, digits: -1990 } },
  });
  const { header } = await sendOn(new Message(message.body, { headers: message.properties.headers }));
  expect([`54${long.value.toString('hex')}`, '4402fffff83a'].map((hex) => header.includes(hex, 'hex'))).toEqual([
    true,
    true,
  ]);
});
