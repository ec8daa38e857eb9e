import { setTimeout } from 'node:timers/promises';
import { DirectExchange, Queue } from 'springhare';
import { expect, test } from 'vitest';
import { fail, ignore, listener, start } from './support.js';

const MINUTE = 60_000;
const since = (start, records) => records.map(({ time }) => time - start);

test.for([true, false])('fires a delay on the millisecond, with delayedExchange: %s', async (delayedExchange) => {
  const bindings = { queue: 'due', exchange: new DirectExchange('orders', { delayed: true }), key: 'placed' };
  const rabbit = await start([listener('due', ignore, { bindings })], { broker: { delayedExchange } });
  const begin = rabbit.clock.now();
  for (const delay of [365 * 24 * 60 * MINUTE, 30 * MINUTE, 1])
    await rabbit.template.convertAndSend('orders', 'placed', delay, { delay });
  await rabbit.clock.advance(400 * 24 * 60 * MINUTE);
  expect(since(begin, rabbit.handled())).toEqual([1, 30 * MINUTE, 365 * 24 * 60 * MINUTE]);
  expect(rabbit.clock.now() - begin).toBe(400 * 24 * 60 * MINUTE);
});

test('moves a TTL, and the retries that follow from it', async () => {
  const waiting = new Queue('waiting', { ttl: MINUTE, deadLetterExchange: '', deadLetterRoutingKey: 'expired' });
  const rabbit = await start([waiting, listener('expired', fail)]);
  const begin = rabbit.clock.now();
  await rabbit.template.convertAndSend('waiting', 1);
  await rabbit.clock.advance(60 * MINUTE);
  await rabbit.expectParked();
  expect(since(begin, rabbit.failures())).toEqual([MINUTE, MINUTE + 1000, MINUTE + 3000]);
});

test('lets a running handler finish before time moves, so that a jump trips no ack timeout', async () => {
  const rabbit = await start([listener('slow', () => setTimeout(50))]);
  await rabbit.template.convertAndSend('slow', 1);
  await rabbit.clock.advance(120 * MINUTE);
  expect(rabbit.handled().map(({ message }) => message.properties.redelivered)).toEqual([false]);
});

test('takes back a message that is held past the ack timeout, as RabbitMQ would, and its wait goes on', async () => {
  const rabbit = await start([listener('orders', fail, { retry: { initialInterval: 45 * MINUTE } })]);
  rabbit.allowFailures();
  await rabbit.template.convertAndSend('orders', 1);
  await rabbit.clock.advance(44 * MINUTE);
  expect(rabbit.failures()).toHaveLength(1);
  await rabbit.clock.advance(MINUTE);
  expect(rabbit.failures().map(({ attempt, message }) => [attempt, message.properties.redelivered])).toEqual([
    [1, false],
    [2, true],
  ]);
});

test('needs no advance for a wait of zero', async () => {
  const rabbit = await start([listener('orders', fail, { retry: { initialInterval: 0 } })]);
  await rabbit.template.convertAndSend('orders', 1);
  await rabbit.expectParked();
  expect(rabbit.failures()).toHaveLength(3);
});

test("leaves the process's timers and Date alone, and adds up advances that overlap", async () => {
  const rabbit = await start([]);
  const begin = rabbit.clock.now();
  const timer = AbortSignal.timeout(30 * MINUTE);
  await Promise.all([rabbit.clock.advance(60 * MINUTE), rabbit.clock.advance(60 * MINUTE)]);
  expect(rabbit.clock.now() - begin).toBe(120 * MINUTE);
  expect(timer.aborted).toBe(false);
  expect(Date.now() - begin).toBeLessThan(MINUTE);
});

test.for([-1, Number.NaN, Number.POSITIVE_INFINITY, '5s'])('refuses to advance by %s', async (amount) => {
  const rabbit = await start([]);
  await expect(rabbit.clock.advance(amount as number)).rejects.toThrow('takes a number of milliseconds');
});
