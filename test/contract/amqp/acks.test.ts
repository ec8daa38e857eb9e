import type { ConfirmChannel, Message } from 'amqplib';
import { expect, test } from 'vitest';
import { useSession } from './session.js';

const session = useSession();

/** A queue that held a, b, c and d, of which a channel now holds the first three. */
async function holdingThree() {
  const queue = await session.queue();
  await session.fill(queue, ...'abcd');
  const channel = await session.openChannel();
  const held = [];
  for (let n = 0; n < 3; n++) held.push(await session.next(queue, channel));
  return { queue, channel, held };
}

/** What is left on a queue, with redelivered messages in capitals. */
async function remaining(queue: string) {
  const messages = await session.drain(queue);
  return messages.map(({ content, fields }) => (fields.redelivered ? `${content}`.toUpperCase() : content)).join('');
}

test('a get counts what is left, and numbers deliveries from 1 on each channel', async () => {
  const { held } = await holdingThree();
  expect(held.map(({ fields }: any) => `${fields.deliveryTag}:${fields.messageCount}`)).toEqual(['1:3', '2:2', '3:1']);
});

type Settle = (channel: ConfirmChannel, held: Message[]) => unknown;

test.for<[string, Settle, string]>([
  ['nothing', () => {}, 'ABCd'],
  ['one ack', (channel, held) => channel.ack(held[1]), 'ACd'],
  ['a ranged ack', (channel, held) => channel.ack(held[1], true), 'Cd'],
  ['an ack of everything', (channel) => channel.ackAll(), 'd'],
  ['a reject', (channel, held) => channel.reject(held[0], false), 'BCd'],
  ['a ranged nack', (channel, held) => channel.nack(held[1], true, false), 'Cd'],
])('after %s, closing the channel requeues the rest in order', async ([, settle, expected]) => {
  const { queue, channel, held } = await holdingThree();
  settle(channel, held);
  await channel.close();
  await expect.poll(() => session.depth(queue)).toBe(expected.length);
  expect(await remaining(queue)).toBe(expected);
});

test.for<[string, Settle, string]>([
  ['rejects in any order', (channel, held) => [2, 0].map((n) => channel.reject(held[n], true)), 'ACd'],
  ['a ranged nack', (channel, held) => channel.nack(held[1], true, true), 'ABd'],
  ['recover', (channel) => channel.recover(), 'ABCd'],
])('messages requeued by %s go back to their places', async ([, settle, expected]) => {
  const { queue, channel, held } = await holdingThree();
  await settle(channel, held);
  await expect.poll(() => session.depth(queue)).toBe(expected.length);
  expect(await remaining(queue)).toBe(expected);
});

test('a lost connection gives its messages back', async () => {
  const queue = await session.queue();
  await session.fill(queue, 'a');
  const wire = await session.wire();
  await wire.call(1, 'basic.get', { queue });
  wire.socket.destroy();
  expect((await session.next(queue)).fields.redelivered).toBe(true);
});

test.for([
  ['a second ack', false, 2],
  ['an ack of a message that needs none', true, 1],
] as const)('%s closes the channel', async ([, noAck, acks]) => {
  const queue = await session.queue();
  await session.fill(queue, 'a');
  const refusal = await session.refusal(async (channel) => {
    const message = (await channel.get(queue, { noAck })) as Message;
    for (let n = 0; n < acks; n++) channel.ack(message);
  });
  expect(refusal).toBe('406 PRECONDITION_FAILED - unknown delivery tag 1');
});

test('an ack is still good after the queue is deleted', async () => {
  const { queue, channel, held } = await holdingThree();
  await session.channel.deleteQueue(queue);
  channel.ack(held[0]);
  await expect(channel.checkExchange('amq.direct')).resolves.toEqual({});
});
