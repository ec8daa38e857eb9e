import { describe, expect, it } from 'vitest';
import { unique } from '../../support/target.js';
import { TRANSPORTS, useStomp } from './setup.js';

const { connect, amqp, queueName, drain } = useStomp();

const AS_STOMP = {
  'content-type': 'application/json',
  'content-encoding': 'UTF-8',
  persistent: 'true',
  priority: '3',
  'correlation-id': 'c-1',
  expiration: '600000',
  'amqp-message-id': 'm-1',
  timestamp: '1700000000',
  type: 'order',
  'user-id': 'guest',
  'app-id': 'shop',
};

const AS_AMQP = {
  contentType: 'application/json',
  contentEncoding: 'UTF-8',
  deliveryMode: 2,
  priority: 3,
  correlationId: 'c-1',
  expiration: '600000',
  messageId: 'm-1',
  timestamp: 1700000000,
  type: 'order',
  userId: 'guest',
  appId: 'shop',
};

/** Sends a frame to a new topic, and gives the MESSAGE that it becomes. */
async function echo(client, headers, body?) {
  const destination = `/topic/${unique('echo')}`;
  await client.call('SUBSCRIBE', { id: destination, destination });
  client.send('SEND', { destination, ...headers }, body);
  return client.next();
}

/** Publishes through AMQP, and gives the MESSAGE that a STOMP subscriber sees. */
async function fromAmqp(options) {
  const queue = queueName();
  const client = await connect();
  await client.call('SUBSCRIBE', { id: 1, destination: `/queue/${queue}` });
  await amqp(async (channel) => channel.sendToQueue(queue, Buffer.from('{}'), options));
  return client.next();
}

describe.each(TRANSPORTS)('STOMP messages over %s', (transport) => {
  it('keep every byte of a body with a content-length', async () => {
    const body = Buffer.from(Array.from({ length: 1_000_000 }, (_, i) => i % 256));
    const message = await echo(await connect(transport), { 'content-length': body.length }, body);
    expect(message.body.equals(body)).toBe(true);
  });

  it('keep escaped and non-ASCII headers', async () => {
    const headers = { 'a\\cb': 'c\\nd\\re\\\\f\\c', größe: ' ✓ ', empty: '' };
    expect((await echo(await connect(transport), headers)).headers).toMatchObject(headers);
  });
});

describe('STOMP messages', () => {
  it('keep the first of a repeated header', async () => {
    const { head } = await echo(await connect(), { colour: 'red\ncolour:blue' });
    expect(head.match(/colour:.*/g)).toEqual(['colour:red']);
  });

  it('keep header bytes that are not UTF-8', async () => {
    const destination = `/topic/${unique('é')}`;
    const client = await connect();
    const received: Buffer[] = [];
    await client.call('SUBSCRIBE', { id: 1, destination });
    client.socket.on('data', (bytes) => received.push(bytes));
    const line = Buffer.from('\nname:Jos\xe9\n', 'latin1');
    client.write(Buffer.concat([Buffer.from(`SEND\ndestination:${destination}`), line, Buffer.from('\n\0')]));
    await client.next();
    expect(Buffer.concat(received).includes(line)).toBe(true);
  });

  it('lose the spaces before a header value in version 1.0', async () => {
    const client = await connect('TCP', { 'accept-version': '1.0', login: ' guest' });
    expect((await echo(client, { padded: '  a ' })).headers.padded).toBe('a ');
  });

  it('may not be sent with a message-id', async () => {
    expect(await (await connect()).refused('SEND', { destination: '/topic/a', 'message-id': 1 })).toEqual([
      'Invalid header',
      "'message-id' is not allowed on 'SEND'.\n",
    ]);
  });

  it('may not claim to come from another user', async () => {
    const [message] = await (await connect()).refused('SEND', { destination: '/topic/a', 'user-id': 'admin' });
    expect(message).toBe('precondition_failed');
  });

  it('cannot forge the headers that the broker adds', async () => {
    const { headers } = await echo(await connect(), { subscription: 'other', redelivered: 'true' });
    expect(headers).toMatchObject({ subscription: headers.destination, redelivered: 'false' });
  });

  it('reach AMQP with their properties', async () => {
    const queue = queueName();
    const client = await connect();
    client.send('SEND', { destination: queue, ...AS_STOMP, 'reply-to': 'answers', 'a\\cb': '1\\n2' }, '{}');
    client.send('SEND', { destination: queue });
    const [full, bare] = await drain(queue, 2);
    expect(full!.properties).toEqual({ ...AS_AMQP, replyTo: 'answers', headers: { 'a:b': '1\n2' } });
    expect(bare!.properties).toEqual({ headers: {} });
  });

  it('come from AMQP with their properties', async () => {
    const headers = { text: 'a:b', int: { '!': 'int', value: -7 }, long: { '!': 'long', value: 2 ** 40 }, list: [1] };
    const message = await fromAmqp({ ...AS_AMQP, replyTo: 'answers', headers });
    expect(message.headers).toMatchObject({ ...AS_STOMP, 'reply-to': '/reply-queue/answers' });
    expect(message.headers).toMatchObject({ text: 'a\\cb', int: '-7', long: '1099511627776' });
    expect(message.headers).not.toHaveProperty('list');
  });

  it('keep a reply-to that is a destination already', async () => {
    expect((await fromAmqp({ replyTo: '/topic/answers' })).headers['reply-to']).toBe('/topic/answers');
  });

  it('take their length from the body, whatever an AMQP header says', async () => {
    const { head } = await fromAmqp({ headers: { 'content-length': '999' } });
    expect(head.match(/content-length:.*/g)).toEqual(['content-length:2']);
  });

  it('get a reply from an AMQP service through /temp-queue', async () => {
    const queue = queueName();
    const client = await connect();
    await client.call('SEND', { destination: queue, 'reply-to': '/temp-queue/a', 'correlation-id': 7 });
    const { replyTo, correlationId } = (await drain(queue, 1))[0]!.properties;
    await amqp(async (channel) => channel.sendToQueue(replyTo, Buffer.from('pong'), { correlationId }));
    expect((await client.next()).headers).toMatchObject({ subscription: '/temp-queue/a', 'correlation-id': '7' });
  });

  it('are confirmed in order', async () => {
    const destination = queueName();
    const client = await connect();
    const receipts = Array.from({ length: 200 }, (_, i) => `${i}`);
    for (const receipt of receipts) client.send('SEND', { destination, receipt, persistent: true });
    await expect.poll(() => client.frames.map(({ headers }) => headers['receipt-id'])).toEqual(receipts);
  });
});

it('keeps the digits of a timestamp and of a long header', async () => {
  const timestamp = '1772600767123456789';
  expect((await echo(await connect(), { timestamp })).headers).toMatchObject({ timestamp });
  const id = { '!': 'long', value: 9007199254740993n };
  expect((await fromAmqp({ headers: { id } })).headers).toMatchObject({ id: '9007199254740993' });
});
