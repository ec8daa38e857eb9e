import { describe, expect, it } from 'vitest';
import { unique } from '../../support/target.js';
import { bodies, TRANSPORTS, useStomp } from './setup.js';

const { connect, amqp, queueName, exists, depth, drain } = useStomp();

describe.each(TRANSPORTS)('STOMP destinations over %s', (transport) => {
  it.each(['/queue/', ''])('keeps messages for "%sNAME" in a durable queue', async (prefix) => {
    const queue = queueName();
    const client = await connect(transport);
    await client.call('SEND', { destination: prefix + queue }, 'kept');
    await amqp((channel) => channel.assertQueue(queue, { durable: true }));
    client.send('SUBSCRIBE', { id: 's', destination: prefix + queue, receipt: 'first' });
    await expect.poll(() => client.frames.map((frame) => frame.command)).toEqual(['RECEIPT', 'MESSAGE']);
    expect((await client.next()).headers).toMatchObject({ subscription: 's', destination: `/queue/${queue}` });
  });

  it('gives each matching /topic subscriber a copy', async () => {
    const root = unique('topic');
    const [all, some] = [await connect(transport), await connect(transport)];
    await all.call('SUBSCRIBE', { id: 1, destination: `/topic/${root}.#` });
    await some.call('SUBSCRIBE', { id: 1, destination: `/topic/${root}.*.b` });
    for (const key of ['a', 'a.b']) await all.call('SEND', { destination: `/topic/${root}.${key}` }, key);
    expect(await all.texts(2)).toEqual(['a', 'a.b']);
    expect((await some.next()).headers.destination).toBe(`/topic/${root}.a.b`);
  });

  it('carries a request and its reply through /temp-queue and /reply-queue', async () => {
    const destination = `/queue/${queueName()}`;
    const [caller, service] = [await connect(transport), await connect(transport)];
    await service.call('SUBSCRIBE', { id: 1, destination });
    for (const text of ['a', 'b']) caller.send('SEND', { destination, 'reply-to': '/temp-queue/answers' }, text);
    const [first, second] = (await service.take(2)).map((request) => request.headers['reply-to']);
    expect(first).toMatch(/^\/reply-queue\/amq\.gen-/);
    expect(second).toBe(first);
    service.send('SEND', { destination: first }, 'answer');
    const reply = await caller.next();
    expect([reply.text, reply.headers.subscription, reply.headers.ack]).toEqual([
      'answer',
      '/temp-queue/answers',
      undefined,
    ]);
    caller.destroy();
    await expect.poll(() => exists(first!.slice('/reply-queue/'.length))).toBe(false);
  });
});

describe('STOMP destinations', () => {
  it('shares a /queue between its subscribers', async () => {
    const destination = `/queue/${queueName()}`;
    const clients = [await connect(), await connect()];
    for (const client of clients) await client.call('SUBSCRIBE', { id: 1, destination });
    for (const text of ['a', 'b']) clients[0]!.send('SEND', { destination }, text);
    expect([...(await clients[0]!.texts(1)), ...(await clients[1]!.texts(1))].sort()).toEqual(['a', 'b']);
  });

  it('routes through /exchange with and without a key', async () => {
    const exchange = unique('stomp');
    await amqp((channel) => channel.assertExchange(exchange, 'direct', { autoDelete: true }));
    const client = await connect();
    for (const destination of [`/exchange/${exchange}`, `/exchange/${exchange}/a%2Fb`]) {
      await client.call('SUBSCRIBE', { id: destination, destination });
      client.send('SEND', { destination });
      expect((await client.next()).headers).toMatchObject({ destination, subscription: destination });
    }
  });

  it('escapes percent signs and non-ASCII bytes in the destination of a message', async () => {
    const root = unique('topic');
    const client = await connect();
    await client.call('SUBSCRIBE', { id: 1, destination: `/topic/${root}.*` });
    client.send('SEND', { destination: `/exchange/amq.topic/${root}.é 5%` });
    expect((await client.next()).headers.destination).toBe(`/topic/${root}.%C3%A9 5%25`);
  });

  it('uses an /amq/queue as it is, and does not create one', async () => {
    const [queue, missing] = [queueName(), queueName()];
    await amqp((channel) => channel.assertQueue(queue, { maxLength: 5 }));
    const client = await connect();
    await client.call('SUBSCRIBE', { id: 1, destination: `/amq/queue/${queue}` });
    await client.call('SEND', { destination: `/amq/queue/${missing}` });
    client.send('SEND', { destination: `/amq/queue/${queue}` });
    expect((await client.next()).headers.destination).toBe(`/queue/${queue}`);
    expect(await exists(missing)).toBe(false);
  });

  it.each([
    ['SUBSCRIBE', '/amq/queue/absent', "no queue 'absent'"],
    ['SUBSCRIBE', '/exchange/absent', "no exchange 'absent'"],
    ['SEND', '/exchange/absent/key', "no exchange 'absent'"],
  ])('closes on %s to %s', async (command, destination, text) => {
    const client = await connect();
    expect(await client.refused(command, { destination })).toEqual(['not_found', expect.stringContaining(text)]);
    await client.expectClose();
  });

  it('leaves no queue behind when a subscription cannot be bound', async () => {
    const queue = queueName();
    const headers = { id: 1, durable: true, 'auto-delete': false, exclusive: false, 'x-queue-name': queue };
    await (await connect()).refused('SUBSCRIBE', { destination: '/exchange/absent', ...headers });
    await expect.poll(() => exists(queue)).toBe(false);
  });

  it('closes when a /queue exists with other arguments', async () => {
    const queue = queueName();
    await amqp((channel) => channel.assertQueue(queue, { maxLength: 5 }));
    const client = await connect();
    expect(await client.refused('SEND', { destination: `/queue/${queue}` })).toEqual([
      'precondition_failed',
      expect.stringContaining("PRECONDITION_FAILED - inequivalent arg 'x-max-length'"),
    ]);
    await client.expectClose();
  });

  it('explains a bad destination, and carries on', async () => {
    const client = await connect();
    const invalid = {
      '/queue': "'' is not a valid queue destination\n",
      '/queue/': "'/' is not a valid queue destination\n",
      '/queue/a/b': "'/a/b' is not a valid queue destination\n",
      '/topic/a/b': "'/a/b' is not a valid topic destination\n",
      '/exchange': "'' is not a valid exchange destination\n",
      '/exchange//a': "'//a' is not a valid exchange destination\n",
      '/exchange/a/b/c': "'/a/b/c' is not a valid exchange destination\n",
      '/amq/queue/a/b': "'/a/b' is not a valid amqqueue destination\n",
      '/temp-queue/a': "'/temp-queue/a' is not a valid destination for 'SEND'\n",
      '': 'Destination cannot be blank',
    };
    for (const [destination, detail] of Object.entries(invalid))
      expect(await client.refused('SEND', { destination })).toEqual(['Invalid destination', detail]);
    expect(await client.refused('SUBSCRIBE', { destination: '/else/where' })).toEqual([
      'Unknown destination',
      "'/else/where' is not a valid destination.\nValid destination types are: /temp-queue, /exchange, /topic, /queue, /amq/queue, /reply-queue/.\n",
    ]);
    expect(await client.refused('SEND')).toEqual([
      'Missing destination',
      '"SEND" must include a \'destination\' header\n',
    ]);
  });

  it('takes queue arguments from headers, once a connection', async () => {
    const [queue, dead] = [queueName(), queueName()];
    await amqp((channel) => channel.assertQueue(dead));
    const args = {
      'x-max-length': 1,
      'x-max-length-bytes': 1000,
      'x-max-priority': 4,
      'x-message-ttl': 600_000,
      'x-expires': 600_000,
      'x-dead-letter-exchange': '',
      'x-dead-letter-routing-key': dead,
    };
    const client = await connect();
    await client.call('SEND', { destination: `/queue/${queue}`, ...args }, 'pushed out');
    await client.call('SEND', { destination: `/queue/${queue}` }, 'kept');
    await amqp((channel) => channel.assertQueue(queue, { arguments: args }));
    expect(bodies(await drain(dead, 1))).toEqual(['pushed out']);
  });

  it('declares a quorum queue from x-queue-type', async () => {
    const queue = queueName();
    await (await connect()).call('SEND', { destination: `/queue/${queue}`, 'x-queue-type': 'quorum' });
    await amqp((channel) => channel.assertQueue(queue, { arguments: { 'x-queue-type': 'quorum' } }));
    await expect.poll(() => depth(queue)).toBe(1);
  });

  it('takes durable, exclusive and auto-delete from headers', async () => {
    const queue = queueName();
    const client = await connect();
    const flags = { durable: true, exclusive: false, 'auto-delete': true };
    await client.call('SUBSCRIBE', { id: 1, destination: `/queue/${queue}`, ...flags });
    await amqp((channel) => channel.assertQueue(queue, { durable: true, autoDelete: true }));
    await client.call('UNSUBSCRIBE', { id: 1 });
    await expect.poll(() => exists(queue)).toBe(false);
  });
});
