import { describe, expect, it } from 'vitest';
import { toTable } from '../../src/model/fields.js';
import { startBroker } from './support.js';

describe('where RabbitMQ would lose a STOMP message, the bundled broker', () => {
  it('declares a /queue again after it was deleted', async () => {
    const { connect, model, queues, depth } = await startBroker();
    const client = await connect();
    await client.call('SEND', { destination: 'q' });
    model.vhosts.get('/')!.deleteQueue(queues.get('q')!);
    await client.call('SEND', { destination: 'q' });
    expect(depth('q')).toBe(1);
  });

  it('keeps a /queue whose first message was not persistent', async () => {
    const { connect, depth } = await startBroker();
    const client = await connect();
    await client.call('SEND', { destination: 'q', persistent: false });
    await client.disconnect();
    expect(depth('q')).toBe(1);
  });

  it('limits a cumulative ACK to its own subscription', async () => {
    const { connect, depth } = await startBroker();
    const client = await connect();
    for (const id of ['a', 'b']) await client.call('SUBSCRIBE', { id, destination: id, ack: 'client' });
    for (const destination of ['b', 'a', 'b']) await client.call('SEND', { destination });
    await client.call('ACK', { id: (await client.take(3))[2]!.headers.ack });
    await client.disconnect();
    expect([depth('a'), depth('b')]).toEqual([1, 0]);
  });

  it('refuses an ACK that belongs to an earlier connection', async () => {
    const { connect, depth } = await startBroker();
    const [earlier, later] = [await connect(), await connect()];
    await earlier.call('SUBSCRIBE', { id: 1, destination: 'a', ack: 'client' });
    await later.call('SUBSCRIBE', { id: 1, destination: 'b', ack: 'client' });
    for (const destination of ['a', 'b']) await later.call('SEND', { destination });
    const [message] = await later.refused('ACK', { id: (await earlier.next()).headers.ack });
    await later.disconnect();
    expect([message, depth('b')]).toEqual(['Subscription not found', 1]);
  });

  it('keeps an open transaction when it is begun again', async () => {
    const { connect, depth } = await startBroker();
    const client = await connect();
    client.send('BEGIN', { transaction: 't' });
    client.send('SEND', { destination: 'q', transaction: 't' });
    expect((await client.refused('BEGIN', { transaction: 't' }))[0]).toBe('Bad transaction');
    await client.call('COMMIT', { transaction: 't' });
    expect(depth('q')).toBe(1);
  });

  it('keeps an older queue when a subscription to it fails', async () => {
    const { connect, depth } = await startBroker();
    const client = await connect();
    await client.call('SEND', { destination: 'q' });
    const queue = { 'x-queue-name': 'q', durable: true, exclusive: false, 'auto-delete': false };
    expect((await client.refused('SUBSCRIBE', { id: 1, destination: '/exchange/typo', ...queue }))[0]).toBe(
      'not_found',
    );
    expect(depth('q')).toBe(1);
  });
});

it('answers a SEND that a full queue refuses with an error, after the receipts before it', async () => {
  const { connect, model } = await startBroker();
  const args = toTable({ 'x-max-length': 1, 'x-overflow': 'reject-publish' });
  model.vhosts.get('/')!.declareQueue({ name: 'q', durable: true, autoDelete: false, arguments: args });
  const client = await connect();
  for (const receipt of ['fits', 'too-many']) client.send('SEND', { destination: '/amq/queue/q', receipt });
  await client.expectClose();
  expect(client.frames.map(({ command, headers }) => [command, headers['receipt-id']])).toEqual([
    ['RECEIPT', 'fits'],
    ['ERROR', 'too-many'],
  ]);
});
