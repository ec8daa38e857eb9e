import { describe, expect, test } from 'vitest';
import { bodies, closing, useSession } from './session.js';

const session = useSession();

describe('consumers', () => {
  test('take turns', async () => {
    const queue = await session.queue();
    const [first, second] = [await session.consume(queue), await session.consume(queue)];
    await session.fill(queue, 'a', 'b', 'c', 'd');
    await expect.poll(() => [bodies(first).join(''), bodies(second).join('')]).toEqual(['ac', 'bd']);
  });

  test('get their tag before their first message', async () => {
    const queue = await session.queue();
    await session.fill(queue, 'a');
    const wire = await session.wire();
    wire.send(1, 'basic.consume', { queue });
    const { consumerTag } = (await wire.take()).fields;
    expect(consumerTag).toMatch(/^amq\.ctag-[\w-]{22}$/);
    expect((await wire.take()).fields).toEqual({
      consumerTag,
      deliveryTag: 1,
      redelivered: false,
      exchange: '',
      routingKey: queue,
    });
  });

  test('cannot share a tag on a channel', async () => {
    const consume = { queue: await session.queue(), consumerTag: 'twin' };
    const wire = await session.wire();
    await wire.call(1, 'basic.consume', consume);
    wire.send(1, 'basic.consume', consume);
    expect(await closing(wire)).toBe("connection.close 530 NOT_ALLOWED - attempt to reuse consumer tag 'twin'");
  });

  test.for([
    [true, false],
    [false, true],
  ])('cannot share a queue when exclusive is %s and then %s', async ([first, second]) => {
    const queue = await session.queue();
    await session.consume(queue, { exclusive: first });
    expect(await session.refusal((channel) => channel.consume(queue, () => {}, { exclusive: second }))).toBe(
      `403 ACCESS_REFUSED - queue '${queue}' in vhost '/' in exclusive use`,
    );
  });

  test('of a lower priority get only what the higher cannot take', async () => {
    const queue = await session.queue();
    await session.channel.prefetch(2);
    const [low, high] = [await session.consume(queue), await session.consume(queue, { priority: 5 })];
    await session.fill(queue, 'a', 'b', 'c');
    await expect.poll(() => [bodies(high), bodies(low)]).toEqual([['a', 'b'], ['c']]);
  });

  test.for(['classic', 'quorum'])('of a %s single-active-consumer queue take over one by one', async (type) => {
    const queue = await session.queue({ 'x-single-active-consumer': true, 'x-queue-type': type });
    const first = await session.consume(queue, { consumerTag: 'first', noAck: true });
    const second = await session.consume(queue, { noAck: true });
    await session.fill(queue, 'a', 'b');
    await expect.poll(() => bodies(first)).toEqual(['a', 'b']);
    await session.channel.cancel('first');
    await session.fill(queue, 'c');
    await expect.poll(() => bodies(second)).toEqual(['c']);
  });

  test('are told when their queue is deleted', async () => {
    const queue = await session.queue();
    const wire = await session.wire();
    await wire.call(1, 'basic.consume', { queue, consumerTag: 'told' });
    await session.channel.deleteQueue(queue);
    expect(await wire.take()).toMatchObject({ name: 'basic.cancel', fields: { consumerTag: 'told', nowait: true } });
  });

  test('keep their unacked messages when cancelled', async () => {
    const queue = await session.queue();
    await session.fill(queue, 'held');
    const received = await session.consume(queue, { consumerTag: 'gone' });
    await expect.poll(() => received.length).toBe(1);
    await session.channel.cancel('gone');
    await session.fill(queue, 'later');
    expect(await session.texts(queue)).toEqual(['later']);
    session.channel.nack(received[0]);
    expect(await session.texts(queue)).toEqual(['held']);
  });
});

describe('prefetch', () => {
  test.for([
    ['each consumer', false, false, 4],
    ['the whole channel when global', true, false, 2],
    ['no consumer that does not ack', false, true, 6],
  ] as const)('limits %s', async ([, global, noAck, delivered]) => {
    const queue = await session.queue();
    await session.fill(queue, ...'abcdef');
    await session.channel.prefetch(2, global);
    const received = [await session.consume(queue, { noAck }), await session.consume(queue, { noAck })];
    await expect.poll(() => received.flat().length).toBe(delivered);
    expect(await session.depth(queue)).toBe(6 - delivered);
  });

  test('lets one more through for each ack, and holds neither earlier consumers to a new value nor gets to any', async () => {
    const queue = await session.queue();
    await session.fill(queue, ...'abcd');
    await session.channel.prefetch(1);
    const received = await session.consume(queue);
    await session.channel.prefetch(10);
    await expect.poll(() => received.length).toBe(1);
    session.channel.ack(received[0]);
    await expect.poll(() => bodies(received)).toEqual(['a', 'b']);
    expect(await session.texts(queue)).toEqual(['c', 'd']);
  });
});
