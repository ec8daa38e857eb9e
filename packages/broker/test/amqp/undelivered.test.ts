import { expect, test } from 'vitest';
import { startBroker } from './support.js';

const PARKED = 'springhare.delay.parked';
const NOTICES = 'amq.springhare.undelivered';
const direct = { arguments: { 'x-delayed-type': 'direct' } };
const holding = (length) => ({ 'x-max-length': length, 'x-overflow': 'reject-publish' });
const numbers = (count) => Array.from({ length: count }, (_, index) => String(index));

async function start() {
  const started = await startBroker();
  const { channel, publish } = await started.client();
  await channel.assertExchange('later', 'x-delayed-message', direct);
  const { model } = started.broker;
  const vhost = model.vhosts.get('/')!;
  const drain = async (queue) => {
    const message = await channel.get(queue, { noAck: true });
    return message ? [message, ...(await drain(queue))] : [];
  };
  return {
    ...started,
    channel,
    model,
    vhost,
    drain,
    texts: async (queue) => (await drain(queue)).map(({ content }) => String(content)),
    pending: () => [...vhost.delays].reduce((sum, { size }) => sum + size, 0),
    send: (key, body, { headers = {}, ...more } = {}) =>
      publish('later', key, body, { headers: { 'x-delay': 100, ...headers }, ...more }),
    async bound(queue, key, args = {}) {
      await channel.assertQueue(queue, { arguments: args });
      await channel.bindQueue(queue, 'later', key);
    },
  };
}

test('a due message that reaches no queue is parked, with what the copy cannot carry', async () => {
  const { clock, send, drain, queue, pending } = await start();
  const headers = { own: 1, 'x-original-queue': 'old', 'springhare-copy': { attempts: 2 } };
  await send('nowhere', 'a', { expiration: 50, messageId: 'id', headers });
  clock.advance(1000);
  expect(queue(PARKED)).toMatchObject({ durable: true, type: 'classic' });
  const [{ properties }] = await drain(PARKED);
  expect(properties).toMatchObject({ deliveryMode: 2, expiration: undefined, messageId: 'id' });
  expect(properties.headers).toEqual({
    own: 1,
    'springhare-parked-at': expect.any(Number),
    'springhare-copy': { attempts: 2, delay: 100, expiration: 50, transient: true },
    'springhare-undelivered': true,
    'x-exception-message': "No queue was bound to exchange 'later' for routing key 'nowhere' when the delay ended.",
    'x-original-exchange': 'later',
    'x-original-routingKey': 'nowhere',
  });
  expect(pending()).toBe(0);
});

test('an alternate exchange comes before parking', async () => {
  const { clock, channel, send, texts, vhost } = await start();
  await channel.deleteExchange('later');
  await channel.assertExchange('later', 'x-delayed-message', { ...direct, alternateExchange: 'amq.fanout' });
  await channel.assertQueue('rest');
  await channel.bindQueue('rest', 'amq.fanout', '');
  await send('nowhere', 'a');
  clock.advance(100);
  expect(await texts('rest')).toEqual(['a']);
  expect(vhost.queues.has(PARKED)).toBe(false);
});

test('many parked messages make two lines in the log', async () => {
  const { clock, send, log } = await start();
  await Promise.all(numbers(1000).map((body) => send('nowhere', body)));
  clock.advance(600_000);
  expect(log.warn).toEqual([expect.stringContaining("routing key 'nowhere'"), expect.stringContaining(': 999.')]);
});

test.for([
  ['explicitly', (channel) => channel.deleteExchange('later')],
  ['with its last binding', (channel) => channel.deleteQueue('q')],
] as const)('an exchange that is deleted %s parks what waits', async ([, remove]) => {
  const { channel, send, bound, drain, vhost } = await start();
  await channel.deleteExchange('later');
  await channel.assertExchange('later', 'x-delayed-message', { ...direct, autoDelete: true });
  await channel.assertQueue(PARKED, { arguments: { 'x-queue-type': 'quorum' } });
  await bound('q', 'key');
  await send('key', 'a');
  await remove(channel);
  expect((await drain(PARKED)).map(({ properties }) => properties.headers['x-exception-message'])).toEqual([
    "Exchange 'later' was deleted while the message was delayed.",
  ]);
  expect(vhost.delays.size).toBe(0);
});

test('a transaction that commits after the exchange has gone parks its message', async () => {
  const { channel, client, texts } = await start();
  const sender = (await (await client()).connection.createChannel()) as any;
  await sender.rpc(0x5a000a, {}, 0x5a000b);
  sender.publish('later', 'key', Buffer.from('a'), { headers: { 'x-delay': 100 } });
  await sender.checkExchange('later');
  await channel.deleteExchange('later');
  await sender.rpc(0x5a0014, {}, 0x5a0015);
  expect(await texts(PARKED)).toEqual(['a']);
});

test('a deleted vhost parks nothing, and holds on to nothing', async () => {
  const { clock, send, bound, model, vhost } = await start();
  await bound('full', 'key', holding(0));
  await send('key', 'due');
  clock.advance(100);
  await send('key', 'waiting');
  model.deleteVhost(vhost);
  clock.advance(100);
  model.turn.run();
  expect([vhost.queues.size, vhost.delays.size, model.memory.used]).toEqual([0, 0, 0]);
});

test('messages wait while the parking queue is full, even past its deletion', async () => {
  const { clock, channel, send, texts, pending } = await start();
  await channel.assertQueue(PARKED, { arguments: holding(1) });
  for (const body of numbers(4)) await send('nowhere', body);
  clock.advance(100);
  await channel.deleteExchange('later');
  expect(pending()).toBe(3);
  expect(String((await channel.get(PARKED, { noAck: true })).content)).toBe('0');
  expect(await channel.deleteQueue(PARKED)).toEqual({ messageCount: 1 });
  expect(await texts(PARKED)).toEqual(['2', '3']);
  expect(pending()).toBe(0);
});

test.for(['classic', 'quorum'])('a full %s queue gets its messages in order, and holds up no other', async (type) => {
  const { clock, send, bound, texts, pending } = await start();
  await bound('full', 'both', { ...holding(5), 'x-queue-type': type });
  await bound('free', 'both');
  await bound('other', 'other');
  for (const body of numbers(20)) await send('both', body);
  await send('other', 'unrelated', { headers: { 'x-delay': 200 } });
  clock.advance(200);
  expect(await texts('other')).toEqual(['unrelated']);
  expect(pending()).toBe(type === 'classic' ? 15 : 14);
  expect(await texts('full')).toEqual(numbers(20));
  expect(await texts('free')).toEqual(numbers(20));
  expect(pending()).toBe(0);
});

test('a queue that dead-letters what it refuses does so once', async () => {
  const { clock, channel, send, bound, texts, pending } = await start();
  await channel.assertQueue('dead');
  const deadLetters = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };
  await bound('full', 'key', { 'x-max-length': 0, 'x-overflow': 'reject-publish-dlx', ...deadLetters });
  await send('key', 'a');
  clock.advance(100);
  expect([await texts('dead'), pending()]).toEqual([['a'], 0]);
});

test('a message whose full queue is deleted is parked, unless another queue has it', async () => {
  const { clock, channel, send, bound, texts, pending } = await start();
  for (const key of ['alone', 'both']) await bound('full', key, holding(0));
  await bound('free', 'both');
  for (const key of ['alone', 'both']) await send(key, key);
  clock.advance(100);
  await channel.deleteQueue('full');
  expect([await texts(PARKED), await texts('free'), pending()]).toEqual([['alone'], ['both'], 0]);
});

test('a message that can never fit its queue is parked, and the next goes on', async () => {
  const { clock, send, bound, texts } = await start();
  await bound('small', 'key', { 'x-max-length-bytes': 3, 'x-overflow': 'reject-publish' });
  for (const body of ['large', 'ok']) await send('key', body);
  clock.advance(100);
  expect([await texts(PARKED), await texts('small')]).toEqual([['large'], ['ok']]);
});

test("each parked message is announced to one of its exchange's notice consumers", async () => {
  const { clock, channel, client, send, queue, model } = await start();
  const heard = { first: [], second: [], other: [], cancelled: [], closed: [] };
  const listen = (name, exchange, on = channel) =>
    on.consume(NOTICES, (notice) => heard[name].push(notice), { noAck: true, arguments: { 'x-exchange': exchange } });
  await channel.cancel((await listen('cancelled', 'later')).consumerTag);
  const leaver = await client();
  await listen('closed', 'later', leaver.channel);
  await leaver.connection.close();
  await listen('first', 'later');
  await listen('second', 'later');
  await listen('other', 'absent');
  for (const body of numbers(4)) await send('nowhere', body);
  clock.advance(100);
  await channel.checkQueue(PARKED);
  const bodies = Object.values(heard).map((notices) => notices.map(({ content }) => content).join(''));
  expect(bodies).toEqual(['02', '13', '', '', '']);
  expect(heard.first[0].properties.headers).toMatchObject({ 'springhare-undelivered': true });
  expect(leaver.connection.connection.serverProperties.capabilities).toMatchObject({ undelivered_notices: true });

  await send('nowhere', 'unheard');
  for (const session of model.sessions) session.congested = true;
  clock.advance(100);
  await channel.checkQueue(PARKED);
  expect([heard.first.length + heard.second.length, queue(PARKED).messageCount]).toEqual([4, 5]);
});

test.for([
  [{ arguments: { 'x-exchange': 'later' } }, 'cannot acknowledge'],
  [{ noAck: true }, "needs the argument 'x-exchange'"],
] as const)('a notice consumer with %o is refused', async ([options, text]) => {
  const { channel } = await start();
  await expect(channel.consume(NOTICES, () => {}, options)).rejects.toThrow(text);
});
