import { describe, expect, it } from 'vitest';
import { unique } from '../../support/target.js';
import { bodies, onRabbitmq3, TRANSPORTS, useStomp } from './setup.js';

const { connect, amqp, queueName, exists, depth, drain } = useStomp();

/** A client that subscribes to a new queue holding `a`, `b` and `c`. */
async function subscribed(headers, transport?, connectHeaders?) {
  const queue = queueName();
  const destination = `/queue/${queue}`;
  const client = await connect(transport, connectHeaders);
  for (const text of ['a', 'b', 'c']) await client.call('SEND', { destination }, text);
  await client.call('SUBSCRIBE', { id: 's', destination, ...headers });
  return { client, queue, destination };
}

describe.each(TRANSPORTS)('STOMP acknowledgements over %s', (transport) => {
  it.each([
    ['auto', []],
    ['client', ['c']],
    ['client-individual', ['a', 'c']],
  ])('in %s mode, acking the second of three leaves %j', async (ack, left) => {
    const { client, queue } = await subscribed({ ack }, transport);
    const [, second] = await client.take(3);
    if (ack !== 'auto') await client.call('ACK', { id: second!.headers.ack });
    await client.disconnect();
    expect(bodies(await drain(queue, left.length))).toEqual(left);
  });

  it('redelivers what a dropped connection had not acked', async () => {
    const { client, destination } = await subscribed({ ack: 'client' }, transport);
    expect((await client.take(3))[0]!.headers.redelivered).toBe('false');
    client.destroy();
    const next = await connect(transport);
    next.send('SUBSCRIBE', { id: 1, destination });
    expect((await next.take(3)).map(({ text, headers }) => text + headers.redelivered)).toEqual([
      'atrue',
      'btrue',
      'ctrue',
    ]);
  });
});

describe('STOMP acknowledgements', () => {
  it.each(['1.0', '1.1'])('go by message-id in version %s', async (version) => {
    const { client, queue } = await subscribed({ ack: 'client' }, 'TCP', { 'accept-version': version });
    const [first] = await client.take(3);
    expect(first!.headers).not.toHaveProperty('ack');
    await client.call('ACK', { 'message-id': first!.headers['message-id'] });
    await client.disconnect();
    expect(bodies(await drain(queue, 2))).toEqual(['b', 'c']);
  });

  it.each([
    ['client', ['a', 'b']],
    ['client-individual', ['b']],
  ])('in %s mode, a NACK of the second of three brings back %j', async (ack, again) => {
    const { client } = await subscribed({ ack });
    client.send('NACK', { id: (await client.take(3))[1]!.headers.ack });
    expect(await client.texts(again.length)).toEqual(again);
  });

  it('dead-letters on a NACK with requeue:false', async () => {
    const [destination, dead] = [`/queue/${queueName()}`, queueName()];
    await amqp((channel) => channel.assertQueue(dead));
    const client = await connect();
    const deadLettering = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': dead };
    await client.call('SUBSCRIBE', { id: 1, destination, ack: 'client', ...deadLettering });
    client.send('SEND', { destination }, 'bad');
    client.send('NACK', { id: (await client.next()).headers.ack, requeue: false });
    expect(bodies(await drain(dead, 1))).toEqual(['bad']);
  });

  it('holds messages back at prefetch-count', async () => {
    const { client, queue } = await subscribed({ ack: 'client-individual', 'prefetch-count': 2 });
    const [first] = await client.take(2);
    expect(await depth(queue)).toBe(1);
    client.send('ACK', { id: first!.headers.ack });
    expect(await client.texts(1)).toEqual(['c']);
  });

  it('explains a bad ACK', async () => {
    const client = await connect();
    expect(await client.refused('ACK')).toEqual(['Missing header', '"ACK" must include the "id" header\n']);
    expect(await client.refused('NACK', { id: 'x' })).toEqual([
      'Invalid header',
      '"NACK" must include a valid "id" header\n',
    ]);
    expect(await client.refused('ACK', { id: 'T_9@@s@@1' })).toEqual([
      'Subscription not found',
      'Message with id "T_9@@s@@1" has no subscription',
    ]);
  });

  it.each(['client', 'client-individual'])('closes when a message is acked twice in %s mode', async (ack) => {
    const { client } = await subscribed({ ack });
    const id = (await client.next()).headers.ack;
    client.send('ACK', { id });
    expect(await client.refused('ACK', { id })).toEqual([
      'precondition_failed',
      expect.stringContaining('unknown delivery tag 1'),
    ]);
    await client.expectClose();
  });
});

describe('STOMP subscriptions', () => {
  it('go by destination when they have no id', async () => {
    const queue = queueName();
    const destination = `/queue/${queue}`;
    const client = await connect('TCP', { 'accept-version': '1.0' });
    await client.call('SUBSCRIBE', { destination });
    client.send('SEND', { destination, 'content-type': 'text/plain' }, 'hello');
    expect((await client.next()).head.split('\n')).toEqual([
      'MESSAGE',
      `destination:${destination}`,
      `message-id:Q_${destination}@@${client.connected.headers.session}@@1`,
      'redelivered:false',
      'content-type:text/plain',
      'content-length:5',
    ]);
    await client.call('UNSUBSCRIBE', { destination });
    await client.call('SEND', { destination });
    expect(await depth(queue)).toBe(1);
  });

  it('close the connection when an id is used twice', async () => {
    const { client, destination } = await subscribed({});
    expect(await client.refused('SUBSCRIBE', { id: 's', destination })).toEqual([
      'Duplicated subscription identifier',
      "A subscription identified by 'T_s' already exists.",
    ]);
    await client.expectClose();
  });

  it('explain a bad UNSUBSCRIBE', async () => {
    const client = await connect();
    expect(await client.refused('UNSUBSCRIBE')).toEqual([
      'Missing destination or id',
      "UNSUBSCRIBE must include a 'destination' or 'id' header",
    ]);
    expect(await client.refused('UNSUBSCRIBE', { id: 7 })).toEqual([
      'No subscription found',
      'UNSUBSCRIBE must refer to an existing subscription.\nSubscription to "id=\'7\'" not found.\n',
    ]);
    expect(await client.refused('UNSUBSCRIBE', { id: '/temp-queue/a' })).toEqual([
      'Invalid id',
      "UNSUBSCRIBE 'id' may not start with /temp-queue/\n",
    ]);
  });

  it('end with an error when their queue is deleted, and free their id', async () => {
    const { client, queue } = await subscribed({});
    await amqp((channel) => channel.deleteQueue(queue));
    const error = await client.next('ERROR');
    expect(error.headers).toMatchObject({ message: 'Server cancelled subscription', subscription: 's' });
    await client.call('SUBSCRIBE', { id: 's', destination: '/topic/other' });
  });

  it.each(['/topic/a', '/exchange/amq.direct/a'])('to %s take their queue with them', async (destination) => {
    const queue = queueName();
    const client = await connect();
    await client.call('SUBSCRIBE', { id: 1, destination, 'x-queue-name': queue });
    expect(await exists(queue)).toBe(true);
    await client.call('UNSUBSCRIBE', { id: 1 });
    await expect.poll(() => exists(queue)).toBe(false);
  });

  it.each(['durable', 'persistent'])('with %s:true keep messages until a durable UNSUBSCRIBE', async (flag) => {
    const destination = `/topic/${unique('news')}`;
    const headers = { id: 'reader', destination, [flag]: true, 'auto-delete': false };
    const before = await connect();
    await before.call('SUBSCRIBE', headers);
    await before.call('UNSUBSCRIBE', { id: 'reader' });
    await before.call('SEND', { destination }, 'while away');
    await before.disconnect();

    const after = await connect();
    await after.call('SUBSCRIBE', headers);
    expect(await after.texts(1)).toEqual(['while away']);
    await after.call('UNSUBSCRIBE', headers);
    await after.call('SEND', { destination }, 'lost');
    await after.call('SUBSCRIBE', headers);
    await after.call('SEND', { destination }, 'new');
    expect(await after.texts(1)).toEqual(['new']);
    await after.call('UNSUBSCRIBE', headers);
  });

  it('give a durable subscription the same queue name on every broker', async () => {
    const headers = { id: 'reader', destination: '/topic/news.é', durable: true, 'auto-delete': false };
    const client = await connect();
    await client.call('SUBSCRIBE', headers);
    expect(await exists('stomp-subscription-qP6b0PTbXht7EyiFPIhz7A')).toBe(true);
    await client.call('UNSUBSCRIBE', headers);
  });

  it('need an id to be durable', async () => {
    expect(await (await connect()).refused('SUBSCRIBE', { destination: '/topic/a', durable: true })).toEqual([
      'Missing Header',
      "Header 'id' is required for durable subscriptions",
    ]);
  });

  it.skipIf(onRabbitmq3)('prefer the subscriber with the higher x-priority', async () => {
    const destination = `/queue/${queueName()}`;
    const client = await connect();
    await client.call('SUBSCRIBE', { id: 'low', destination });
    await client.call('SUBSCRIBE', { id: 'high', destination, 'x-priority': 5 });
    for (const text of ['a', 'b']) client.send('SEND', { destination }, text);
    expect((await client.take(2)).map(({ headers }) => headers.subscription)).toEqual(['high', 'high']);
  });
});

describe.each(TRANSPORTS)('STOMP transactions over %s', (transport) => {
  it('send on COMMIT, and not on ABORT or when the connection ends', async () => {
    const queue = queueName();
    const destination = `/queue/${queue}`;
    const client = await connect(transport);
    for (const transaction of ['committed', 'aborted', 'open']) {
      client.send('BEGIN', { transaction });
      client.send('SEND', { destination, transaction }, transaction);
    }
    await client.call('SEND', { destination }, 'outside');
    await client.call('ABORT', { transaction: 'aborted' });
    await client.call('COMMIT', { transaction: 'committed' });
    await client.disconnect();
    expect(bodies(await drain(queue, 2))).toEqual(['outside', 'committed']);
  });

  it('hold back the receipt of a SEND until COMMIT', async () => {
    const client = await connect(transport);
    client.send('BEGIN', { transaction: 't' });
    client.send('SEND', { destination: '/topic/nobody', transaction: 't', receipt: 'sent' });
    await client.call('SEND', { destination: '/topic/nobody' });
    client.send('COMMIT', { transaction: 't' });
    expect((await client.next('RECEIPT')).headers['receipt-id']).toBe('sent');
  });

  it('ack on COMMIT, and not on ABORT', async () => {
    const { client, queue } = await subscribed({ ack: 'client-individual' }, transport);
    const [first, second] = await client.take(3);
    for (const [end, message] of Object.entries({ ABORT: first, COMMIT: second })) {
      await client.call('BEGIN', { transaction: 't' });
      await client.call('ACK', { id: message!.headers.ack, transaction: 't' });
      await client.call(end, { transaction: 't' });
    }
    await client.disconnect();
    expect(bodies(await drain(queue, 2))).toEqual(['a', 'c']);
  });

  it('explain a missing or unknown transaction', async () => {
    const client = await connect(transport);
    expect(await client.refused('BEGIN')).toEqual([
      'Missing transaction',
      '"BEGIN" must include a \'transaction\' header\n',
    ]);
    for (const command of ['COMMIT', 'ABORT', 'SEND'])
      expect(await client.refused(command, { transaction: 'x', destination: '/topic/a' })).toEqual([
        'Bad transaction',
        'Invalid transaction identifier: "x"\n',
      ]);
  });
});
