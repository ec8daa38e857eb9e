import { once } from 'node:events';
import { expect, test } from 'vitest';
import { DAY } from '../model/support.js';
import { startBroker } from './support.js';

const DELAYED = 'x-delayed-message';

async function startDelayed(options = {}, type = 'direct') {
  const started = await startBroker(options);
  const { channel, publish } = await started.client();
  await channel.assertExchange('later', DELAYED, { arguments: { 'x-delayed-type': type } });
  await channel.assertQueue('q');
  await channel.bindQueue('q', 'later', 'key');
  const send = (delay, more = {}) => publish('later', 'key', String(delay), { headers: { 'x-delay': delay }, ...more });
  const next = async () => (await channel.get('q', { noAck: true })) || undefined;
  return { ...started, channel, send, next };
}

test.for([
  [300, 300],
  ['300', 300],
  [300.7, 300],
  [5, 5],
  [60 * DAY, 60 * DAY],
  [{ '!': 'long', value: 400 * DAY }, 400 * DAY],
] as const)('an x-delay of %o waits %i ms, and is then negated', async ([header, delay]) => {
  const { clock, send, next } = await startDelayed();
  await send(header);
  clock.advance(delay - 1);
  expect(await next()).toBeUndefined();
  clock.advance(1);
  expect(await next()).toMatchObject({
    fields: { exchange: 'later', routingKey: 'key' },
    properties: { headers: { 'x-delay': -delay } },
  });
});

test.for([0, -300, undefined])('an x-delay of %o is routed at once, untouched', async (delay) => {
  const { send, next } = await startDelayed();
  await send(delay);
  expect((await next())?.properties.headers).toEqual({ 'x-delay': delay });
});

test('an x-delay that is no number closes the channel and not the connection', async () => {
  const { channel, send } = await startDelayed();
  const failure = once(channel, 'error');
  await expect(send('soon')).rejects.toThrow();
  expect((await failure)[0]).toMatchObject({ code: 406, message: expect.stringContaining("invalid x-delay 'soon'") });
});

test('short delays overtake long ones, and equal ones keep their order', async () => {
  const { clock, send, next } = await startDelayed();
  for (const delay of [300, '100', 200, 100.5]) await send(delay);
  clock.advance(300);
  for (const body of ['100', '100.5', '200', '300']) expect((await next())?.content.toString()).toBe(body);
});

test('a mandatory delayed message is returned, and still delivered later', async () => {
  const { clock, channel, send, next } = await startDelayed();
  const returned = once(channel, 'return');
  await send(300, { mandatory: true });
  expect((await returned)[0].fields.replyCode).toBe(312);
  clock.advance(300);
  expect(await next()).toBeDefined();
});

test('a delayed message meets the bindings of the moment that it is due, and its expiration starts then', async () => {
  const { clock, channel, send, queue } = await startDelayed({}, 'topic');
  await send(300, { expiration: 100 });
  await channel.unbindQueue('q', 'later', 'key');
  await channel.assertQueue('new');
  await channel.bindQueue('new', 'later', '#');
  clock.advance(399);
  expect([queue('q').messageCount, queue('new').messageCount]).toEqual([0, 1]);
  clock.advance(1);
  expect(queue('new').messageCount).toBe(0);
});

test('on the system clock no delay is early, and one of 60 days stays pending', async () => {
  const { broker, channel, send } = await startDelayed({ clock: undefined });
  const earliness: number[] = [];
  await channel.consume('q', (message) => {
    earliness.push(Number(message!.properties.messageId) + Number(message!.content) - performance.now());
  });
  for (const delay of [60 * DAY, ...Array.from({ length: 30 }, (_, index) => index + 1)]) {
    await send(delay, { messageId: String(performance.now()) });
  }
  await expect.poll(() => earliness.length).toBe(30);
  expect(Math.max(...earliness)).toBeLessThanOrEqual(0);
  expect(broker.model.vhosts.get('/')!.exchange('later').delays!.size).toBe(1);
});

test.for([
  [{}, {}, "'x-delayed-type' must be an existing exchange type"],
  [{}, { 'x-delayed-type': 'round' }, "'x-delayed-type' must be an existing exchange type"],
  [{}, { 'x-delayed-type': DELAYED }, "can't be used for 'x-delayed-type'"],
  [{ delayedExchange: false }, { 'x-delayed-type': 'direct' }, `unknown exchange type '${DELAYED}'`],
] as const)('a broker with %o refuses a delayed exchange with %o', async ([options, args, text]) => {
  const { channel } = await (await startBroker(options)).client();
  const refusal = { code: 406, message: expect.stringContaining(text) };
  await expect(channel.assertExchange('later', DELAYED, { arguments: args })).rejects.toMatchObject(refusal);
});

test("a delay is not early when the clock's timer is", async () => {
  let [time, wake] = [Date.now(), () => {}];
  const schedule = (_delay, task) => {
    wake = task;
    return () => {};
  };
  const { send, next } = await startDelayed({ clock: { now: () => time, schedule } });
  await send(300);
  time += 299;
  wake();
  expect(await next()).toBeUndefined();
  time += 1;
  wake();
  expect(await next()).toBeDefined();
});
