import { connect } from 'amqplib';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Broker } from '#broker';
import { ConnectionFactory, Message, MessageProperties, RabbitTemplate } from '#client';

const often = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 12 }, { arbitrary: fc.constantFrom(...others), weight: 1 });

const sends = fc.array(
  fc.record({
    key: often('a', 'b'),
    size: often(20, 0, 1, 3900, 4096, 20_000),
    properties: fc.record({
      messageId: fc.constantFrom('id-1', 'id-2', 'id-3', 'id-4', 'id-é', 'longer'),
      correlationId: often('c1', 'c2', undefined, 'ç1'),
      contentType: often('text/plain', 'text/other'),
      contentEncoding: often(undefined, 'identity'),
      persistent: often(true, false),
      priority: often(undefined, 0, 3),
      replyTo: often(undefined, 'back'),
      expiration: often(undefined, 600_000),
      timestamp: often(new Date(5000), new Date(5900), new Date(6000), undefined),
      type: often(undefined, 'kind'),
      userId: often(undefined, 'guest'),
      appId: often(undefined, 'shop'),
      headers: often({ n: 1 }, { n: 2 }, { n: '1' }, { m: 1 }, {}, { n: 1, more: true }, { n: [1] }, { n: [2] }),
    }),
  }),
  { minLength: 60, maxLength: 120 },
);

async function start() {
  const broker = await Broker.start({ port: 0 });
  const factory = new ConnectionFactory({ url: broker.url, logLevel: 'silent' });
  const reader = await connect(broker.url);
  onTestFinished(async () => {
    await Promise.all([factory.close(), reader.close()]);
    await broker.close();
  });
  const channel = await reader.createChannel();
  await channel.assertQueue('all');
  await channel.bindQueue('all', 'amq.fanout', '');
  return { channel, template: new RabbitTemplate(factory) };
}

const bodyOf = (size, n) => Buffer.alloc(size, n);

test('a run of like messages arrives with each one as it was sent', async () => {
  const { channel, template } = await start();
  const arrivesAsSent = async (all) => {
    await Promise.all(
      all.map(({ key, size, properties }, n) =>
        template.send('amq.fanout', key, new Message(bodyOf(size, n), new MessageProperties(properties))),
      ),
    );
    for (const [n, { key, size, properties }] of all.entries()) {
      const { persistent, expiration, timestamp, ...same } = properties;
      const received = await channel.get('all', { noAck: true });
      expect([received.fields.routingKey, received.content.equals(bodyOf(size, n))]).toEqual([key, true]);
      expect(received.properties).toEqual({
        ...same,
        deliveryMode: persistent ? 2 : 1,
        expiration: expiration?.toString(),
        timestamp: timestamp && Math.floor(timestamp.getTime() / 1000),
      });
    }
  };
  await fc.assert(fc.asyncProperty(sends, arrivesAsSent), { seed: 1, numRuns: 25 });
});

test('a run of like messages is read with each one as it was sent, whatever the reader does to the one before', async () => {
  const { channel, template } = await start();
  const isReadAsSent = async (all) => {
    for (const [n, { key, size, properties }] of all.entries()) {
      const timestamp = properties.timestamp && Math.floor(properties.timestamp.getTime() / 1000);
      channel.publish('amq.fanout', key, bodyOf(size, n), { ...properties, timestamp });
    }
    await channel.checkQueue('all');
    for (const [n, { size, properties }] of all.entries()) {
      const { userId, timestamp, ...same } = properties;
      const received = await template.receive('all');
      expect(received.body.equals(bodyOf(size, n))).toBe(true);
      expect(received.properties).toMatchObject({ ...same, receivedUserId: userId });
      expect(received.properties.headers).toEqual(same.headers);
      expect(received.properties.timestamp).toEqual(timestamp && new Date(timestamp - (timestamp % 1000)));
      received.properties.headers.n?.push?.('changed');
      received.properties.headers.added = true;
    }
  };
  await fc.assert(fc.asyncProperty(sends, isReadAsSent), { seed: 1, numRuns: 25 });
});
