import { describe, expect, test } from 'vitest';
import { publishFrames, Typed } from '../../support/wire/index.js';
import { closing, useSession } from './session.js';

const session = useSession();

describe('a message', () => {
  test('keeps every property and every field type', async () => {
    const queue = await session.queue();
    const numbers = Object.fromEntries(
      [...'bBsuIilTfd'].map((tag) => [tag, new Typed(tag, 'bsIl'.includes(tag) ? -7 : 7)]),
    );
    const others = {
      D: new Typed('D', Buffer.of(2, 0, 0, 1, 59)),
      S: 'naïve ✓',
      V: null,
      t: true,
      x: Buffer.of(0, 255),
    };
    const properties = {
      contentType: 'text/plain',
      contentEncoding: 'UTF-8',
      headers: { ...numbers, ...others, A: [numbers.b, 'two', [others]], F: { inner: numbers } },
      deliveryMode: 2,
      priority: 3,
      correlationId: 'correlation',
      replyTo: 'replies',
      expiration: '600000',
      messageId: 'id',
      timestamp: 1_700_000_000,
      type: 'type',
      userId: new URL(session.url).username || 'guest',
      appId: 'app',
      clusterId: 'cluster',
    };
    const wire = await session.wire();
    wire.socket.write(publishFrames(1, { routingKey: queue }, 'body', properties));
    expect((await wire.call(1, 'basic.get', { queue })).properties).toEqual(properties);
  });

  test.for([0, 1, 131_064, 131_065, 1_000_000])('of %i bytes arrives whole', async (size) => {
    const queue = await session.queue();
    const body = Buffer.alloc(size, 'abcdefg');
    await session.publish('', queue, body);
    expect((await session.next(queue)).content.equals(body)).toBe(true);
  });

  test.for([
    [{ userId: 'impostor' }, "user_id property set to 'impostor' but authenticated user was '"],
    [{ expiration: 'soon' }, "invalid expiration 'soon': no_integer"],
    [{ expiration: '-1' }, "invalid expiration '-1': {value_negative,-1}"],
    [{ headers: { CC: 'one' } }, 'invalid message: {unacceptable_type_in_header,"CC",longstr}'],
  ] as const)('with %j is refused', async ([properties, reason]) => {
    const wire = await session.wire();
    wire.socket.write(publishFrames(1, { exchange: 'amq.direct' }, '', properties));
    expect(await closing(wire)).toContain(`channel.close 406 PRECONDITION_FAILED - ${reason}`);
  });
});

describe('confirms', () => {
  test('cover every message, routed or not', async () => {
    const queue = await session.queue();
    const sends = Array.from({ length: 300 }, (_, n) =>
      session.publish('', n % 3 ? queue : 'nowhere', '', { persistent: n % 2 === 0 }),
    );
    expect(await Promise.all(sends)).not.toContain(false);
    expect(await session.depth(queue)).toBe(200);
  });

  test('count from the select, and follow the return', async () => {
    const wire = await session.wire();
    const route = { exchange: 'amq.direct', routingKey: 'nowhere' };
    wire.socket.write(publishFrames(1, route, 'dropped'));
    await wire.call(1, 'confirm.select');
    wire.socket.write(publishFrames(1, { ...route, mandatory: true }, 'back', { messageId: 'id' }));
    expect(await wire.take()).toMatchObject({
      name: 'basic.return',
      fields: { replyCode: 312, replyText: 'NO_ROUTE', ...route },
      properties: { messageId: 'id' },
      body: Buffer.from('back'),
    });
    expect(await wire.take()).toMatchObject({ name: 'basic.ack', fields: { deliveryTag: 1 } });
  });

  test('that are due come before a later return', async () => {
    const wire = await session.wire();
    const route = { exchange: 'amq.direct', routingKey: 'nowhere' };
    await wire.call(1, 'confirm.select');
    wire.socket.write(Buffer.concat([false, true].map((mandatory) => publishFrames(1, { ...route, mandatory }, ''))));
    expect([await wire.take(), await wire.take(), await wire.take()]).toMatchObject([
      { name: 'basic.ack', fields: { deliveryTag: 1 } },
      { name: 'basic.return' },
      { name: 'basic.ack', fields: { deliveryTag: 2 } },
    ]);
  });

  test('are negative when one queue of several refuses, and the others keep the message', async () => {
    const [full, open] = [
      await session.queue({ 'x-max-length': 0, 'x-overflow': 'reject-publish' }),
      await session.queue(),
    ];
    expect(await session.publish('', full, 'partly', { CC: [open] })).toBe(false);
    expect(await session.texts(open)).toEqual(['partly']);
  });
});

describe('transactions', () => {
  async function begin() {
    const [queue, wire] = [await session.queue(), await session.wire()];
    await wire.call(1, 'tx.select');
    return { queue, wire };
  }

  test('hold publishes until the commit, and drop them on a rollback', async () => {
    const { queue, wire } = await begin();
    wire.socket.write(publishFrames(1, { routingKey: queue }, 'dropped'));
    await wire.call(1, 'tx.rollback');
    wire.socket.write(publishFrames(1, { routingKey: queue }, 'kept'));
    expect((await wire.call(1, 'basic.get', { queue })).name).toBe('basic.get-empty');
    await wire.call(1, 'tx.commit');
    expect(await session.texts(queue)).toEqual(['kept']);
  });

  test('leave a message unacked, not requeued, when its ack is rolled back', async () => {
    const { queue, wire } = await begin();
    await session.fill(queue, 'committed', 'rolled back');
    for (const [index, end] of (['tx.commit', 'tx.rollback'] as const).entries()) {
      await wire.call(1, 'basic.get', { queue });
      wire.send(1, 'basic.ack', { deliveryTag: index + 1 });
      await wire.call(1, end);
    }
    expect(await session.depth(queue)).toBe(0);
    await wire.close();
    await expect.poll(() => session.texts(queue)).toEqual(['rolled back']);
  });

  test.for([
    [['tx.commit'], 'channel is not transactional'],
    [['tx.rollback'], 'channel is not transactional'],
    [['tx.select', 'confirm.select'], 'cannot switch from tx to confirm mode'],
    [['confirm.select', 'tx.select'], 'cannot switch from confirm to tx mode'],
  ] as const)('refuse %j', async ([methods, reason]) => {
    const wire = await session.wire();
    for (const method of methods) wire.send(1, method);
    expect(await closing(wire)).toBe(`channel.close 406 PRECONDITION_FAILED - ${reason}`);
  });
});

describe('direct reply-to', () => {
  const replyTo = 'amq.rabbitmq.reply-to';

  test('carries a reply to the channel that asked', async () => {
    const queue = await session.queue();
    const caller = await session.openChannel(await session.connect());
    const replies = await session.consume(replyTo, { noAck: true }, caller);
    caller.sendToQueue(queue, Buffer.from('ping'), { replyTo });
    const address = (await session.next(queue)).properties.replyTo;
    expect(address).toMatch(/^amq\.rabbitmq\.reply-to\.[A-Za-z0-9+/]+=*\.[A-Za-z0-9+/]+==$/);
    expect(await session.channel.checkQueue(address)).toEqual({ queue: address, messageCount: 0, consumerCount: 1 });
    await session.fill(address, 'pong');
    await expect.poll(() => replies).toMatchObject([{ content: Buffer.from('pong'), fields: { routingKey: address } }]);
  });

  test("passes Spring's probe", async () => {
    expect(await session.channel.checkQueue(replyTo)).toEqual({ queue: replyTo, messageCount: 0, consumerCount: 1 });
  });

  test('needs exactly one consumer, which does not ack', async () => {
    const consume = (channel, noAck) => channel.consume(replyTo, () => {}, { noAck });
    expect(await session.refusal((channel) => channel.sendToQueue('nowhere', Buffer.of(), { replyTo }))).toBe(
      '406 PRECONDITION_FAILED - fast reply consumer does not exist',
    );
    expect(await session.refusal((channel) => consume(channel, false))).toBe(
      '406 PRECONDITION_FAILED - reply consumer cannot acknowledge',
    );
    expect(await session.refusal((channel) => consume(channel, true).then(() => consume(channel, true)))).toBe(
      '406 PRECONDITION_FAILED - reply consumer already set',
    );
  });
});
