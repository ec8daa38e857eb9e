import { describe, expect, test } from 'vitest';
import { publishFrames } from '../../support/wire/index.js';
import { useSession } from './session.js';

const session = useSession();

describe('declaring', () => {
  test('reports ready messages and consumers', async () => {
    const queue = await session.queue();
    await session.fill(queue, 'a', 'b', 'c');
    await session.channel.prefetch(1);
    await session.consume(queue);
    await expect.poll(() => session.channel.assertQueue(queue)).toEqual({ queue, messageCount: 2, consumerCount: 1 });
  });

  test('makes up a name, for which the empty name then stands', async () => {
    const { queue } = await session.channel.assertQueue('', { exclusive: true });
    expect(queue).toMatch(/^amq\.gen-[\w-]{22}$/);
    await session.channel.bindQueue('', 'amq.direct', '');
    await session.publish('amq.direct', queue, 'found');
    expect(await session.texts('')).toEqual(['found']);
  });

  test('keeps the amq. prefix to itself', async () => {
    expect(await session.refusal((channel) => channel.assertQueue('amq.mine'))).toBe(
      "403 ACCESS_REFUSED - queue name 'amq.mine' contains reserved prefix 'amq.*'",
    );
  });

  test('names a missing queue', async () => {
    const expected = "404 NOT_FOUND - no queue 'missing' in vhost '/'";
    expect(await session.refusal((channel) => channel.checkQueue('missing'))).toBe(expected);
    expect(await session.refusal((channel) => channel.get('missing'))).toBe(expected);
    expect(await session.refusal((channel) => channel.purgeQueue('missing'))).toBe(expected);
    expect(await session.refusal((channel) => channel.consume('missing', () => {}))).toBe(expected);
    expect(await session.refusal((channel) => channel.bindQueue('missing', 'amq.direct', ''))).toBe(expected);
    expect(await session.refusal((channel) => channel.get(''))).toBe('404 NOT_FOUND - no previously declared queue');
  });

  test.for([
    ['durable', { durable: false, maxLength: 5 }, "'false' but current is 'true'"],
    ['auto_delete', { autoDelete: true, maxLength: 5 }, "'true' but current is 'false'"],
    ['x-max-length', { maxLength: 6 }, "'6' but current is '5'"],
    ['x-max-length', {}, "none but current is the value '5' of type 'byte'"],
    ['x-message-ttl', { maxLength: 5, messageTtl: 1000 }, "the value '1000' of type 'short' but current is none"],
  ] as const)('refuses a second declaration that differs in %s', async ([name, options, difference]) => {
    const queue = await session.queue({ 'x-max-length': 5 });
    expect(await session.refusal((channel) => channel.assertQueue(queue, options))).toBe(
      `406 PRECONDITION_FAILED - inequivalent arg '${name}' for queue '${queue}' in vhost '/': received ${difference}`,
    );
  });

  test('lets a second declaration differ in integer width and in unknown arguments', async () => {
    const queue = await session.queue({ 'x-max-length': 5, note: 'old' });
    const again = { 'x-max-length': { '!': 'long', value: 5 }, note: 'new' };
    expect(await session.channel.assertQueue(queue, { arguments: again })).toMatchObject({ queue });
  });

  test.for([
    ['x-message-ttl', -1, '{value_negative,-1}'],
    ['x-message-ttl', 'soon', '"expected integer, got longstr"'],
    ['x-expires', 0, '{value_zero,0}'],
    ['x-max-length', -1, '{value_negative,-1}'],
    ['x-max-priority', 256, '{max_value_exceeded,256}'],
    ['x-overflow', 'spill', 'invalid_overflow'],
    ['x-dead-letter-routing-key', 'key', 'routing_key_but_no_dlx_defined'],
  ] as const)('refuses %s = %j', async ([name, value, reason]) => {
    expect(await session.refusal((channel) => channel.assertQueue('bad', { arguments: { [name]: value } }))).toBe(
      `406 PRECONDITION_FAILED - invalid arg '${name}' for queue 'bad' in vhost '/': ${reason}`,
    );
  });
});

describe('lifetime', () => {
  test('an exclusive queue takes only publishes from other connections, and goes with its own', async () => {
    const owner = await session.connect();
    const { queue } = await (await owner.createChannel()).assertQueue('', { exclusive: true });
    const locked = `405 RESOURCE_LOCKED - cannot obtain exclusive access to locked queue '${queue}' in vhost '/'.`;
    expect(await session.refusal((channel) => channel.checkQueue(queue))).toContain(locked);
    expect(await session.refusal((channel) => channel.get(queue))).toContain(locked);
    expect(await session.refusal((channel) => channel.deleteQueue(queue))).toContain(locked);
    await session.fill(queue, 'in');
    expect(await (await owner.createChannel()).checkQueue(queue)).toMatchObject({ messageCount: 1 });
    await owner.close();
    await expect.poll(() => session.exists('queue', queue)).toBe(false);
  });

  test('an auto-delete queue goes with its last consumer', async () => {
    const queue = await session.queue({}, { autoDelete: true });
    const other = await session.openChannel();
    await session.consume(queue, { consumerTag: 'first' });
    await session.consume(queue, {}, other);
    await session.channel.cancel('first');
    expect(await session.exists('queue', queue)).toBe(true);
    await other.close();
    await expect.poll(() => session.exists('queue', queue)).toBe(false);
  });

  test('a queue with x-expires goes when unused, but not while it has a consumer', async () => {
    const wire = await session.wire();
    const declare = { exclusive: true, arguments: { 'x-expires': 500 } };
    wire.send(1, 'queue.declare', declare);
    await wire.call(1, 'basic.consume');
    const used = (await wire.take()).fields.queue;
    const unused = (await wire.call(1, 'queue.declare', declare)).fields.queue;
    // A passive declare would count as a use. A publish does not.
    const returned = () => {
      wire.socket.write(publishFrames(1, { routingKey: unused, mandatory: true }, ''));
      return wire.inbox[0]?.name;
    };
    await expect.poll(returned, { interval: 50 }).toBe('basic.return');
    expect(await session.exists('queue', used)).toBe(true);
  });

  test('purging counts the ready messages, and spares the unacked', async () => {
    const queue = await session.queue();
    await session.fill(queue, 'held', 'b', 'c');
    const held = await session.next(queue);
    expect(await session.channel.purgeQueue(queue)).toEqual({ messageCount: 2 });
    session.channel.nack(held);
    expect(await session.texts(queue)).toEqual(['held']);
  });

  test('deleting honours if-empty and if-unused, and counts the messages', async () => {
    const [full, used] = [await session.queue(), await session.queue()];
    await session.fill(full, 'a', 'b');
    await session.consume(used);
    expect(await session.refusal((channel) => channel.deleteQueue(full, { ifEmpty: true }))).toBe(
      `406 PRECONDITION_FAILED - queue '${full}' in vhost '/' not empty`,
    );
    expect(await session.refusal((channel) => channel.deleteQueue(used, { ifUnused: true }))).toBe(
      `406 PRECONDITION_FAILED - queue '${used}' in vhost '/' in use`,
    );
    expect(await session.channel.deleteQueue(full)).toEqual({ messageCount: 2 });
    expect(await session.channel.deleteQueue(full)).toEqual({ messageCount: 0 });
  });
});

describe('limits and priority', () => {
  test.for([
    [{ 'x-max-length': 2 }, [true, true, true], ['bb', 'cc']],
    [{ 'x-max-length': 0 }, [true, true, true], []],
    [{ 'x-max-length-bytes': 5 }, [true, true, true], ['bb', 'cc']],
    [{ 'x-max-length': 2, 'x-overflow': 'reject-publish' }, [true, true, false], ['aa', 'bb']],
    [{ 'x-max-length-bytes': 5, 'x-overflow': 'reject-publish' }, [true, true, false], ['aa', 'bb']],
  ] as const)('with %j the confirms are %j, and %j stay', async ([args, confirms, kept]) => {
    const queue = await session.queue(args);
    expect(await Promise.all(['aa', 'bb', 'cc'].map((text) => session.publish('', queue, text)))).toEqual(confirms);
    expect(await session.texts(queue)).toEqual(kept);
  });

  test('unacked messages do not count toward the length', async () => {
    const queue = await session.queue({ 'x-max-length': 1, 'x-overflow': 'reject-publish' });
    await session.fill(queue, 'held');
    await session.next(queue);
    expect(await session.publish('', queue, 'fits')).toBe(true);
  });

  test('higher priorities go first, capped at the maximum and in order within one', async () => {
    const queue = await session.queue({ 'x-max-priority': 5 });
    for (const priority of [undefined, 1, 5, 0, 9, 3]) await session.publish('', queue, `${priority}`, { priority });
    expect(await session.texts(queue)).toEqual(['5', '9', '3', '1', 'undefined', '0']);
  });

  test('an ordinary queue ignores priority', async () => {
    const queue = await session.queue();
    for (const priority of [1, 9]) await session.publish('', queue, `${priority}`, { priority });
    expect(await session.texts(queue)).toEqual(['1', '9']);
  });
});
