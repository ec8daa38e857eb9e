import { AmqpRejectAndDontRequeueError, RetryAfterError } from 'springhare';
import { describe, expect, test } from 'vitest';
import { byKey, failIf, HOUR, MINUTE, numbersOf, outOfOrder, range, SECOND, setUp, sorted } from './setup.js';

const LISTENERS = [
  {},
  { concurrency: 10 },
  { concurrency: 10, orderBy: byKey },
  { orderBy: byKey },
  { prefetch: 1 },
  { concurrency: 4, prefetch: 4, orderBy: byKey },
  { retry: { maxAttempts: 1 } },
  { concurrency: 10, retry: { blocking: false } },
  { batch: { size: 10 } },
  { batch: { size: 10 }, concurrency: 3, orderBy: byKey },
  { concurrency: 50, rateLimit: { max: 5 } },
  { concurrency: 10, transacted: true },
  { concurrency: 10, ackMode: 'none' },
] as any[];

describe.each(LISTENERS)('a breaker with %o', (options) => {
  const isOrdered = options.orderBy || !options.concurrency;

  test('waits out an outage with few calls, and spends no attempt', async () => {
    const { send, listen, advance, now, calls, done, parked } = await setUp();
    await send(100, 20);
    const listener = await listen({ ...options, breaker: true }, () => failIf(now() < 2 * MINUTE));
    await advance(2 * MINUTE - 1);
    expect(listener.status).toMatchObject({
      state: 'paused',
      breaker: 'open',
      reason: expect.stringContaining('down'),
    });
    expect(calls.length).toBeLessThan(options.batch ? 200 : 50);
    await advance(MINUTE);
    expect([sorted(done), parked(), listener.status.breaker]).toEqual([range(100), [], 'closed']);
    expect(done.filter(({ retryCount }) => retryCount > 0)).toEqual([]);
    if (isOrdered) expect(outOfOrder(done)).toEqual([]);
  });

  test('parks one bad message, and a run of them', async () => {
    const { send, listen, advance, done, parked } = await setUp();
    const isBad = (n) => n === 3 || (n >= 20 && n < 60);
    await send(100, 1000);
    const listener = await listen({ ...options, breaker: true }, ({ n }) => failIf(isBad(n)));
    await advance(15 * MINUTE);
    expect([sorted(done).filter((n, index, all) => n !== all[index - 1]), parked()]).toEqual([
      range(100).filter((n) => !isBad(n)),
      range(100).filter(isBad),
    ]);
    expect(listener.status).toMatchObject({ state: 'running', breaker: 'closed' });
  });
});

test.for([{}, { quorum: true }, { quorum: true, deliveryLimit: 3 }, { quorum: true, singleActiveConsumer: true }])(
  'keeps every key in order through six hours and their ack timeouts, on a queue with %o',
  async (queue) => {
    const { send, listen, advance, now, done, parked } = await setUp(queue);
    await send(300, 20);
    await listen({ concurrency: 10, orderBy: byKey, breaker: true }, () => failIf(now() < 6 * HOUR));
    for (const _ of range(12)) {
      await advance(31 * MINUTE);
      await send(7, 20);
    }
    await advance(MINUTE);
    expect([sorted(done), parked(), outOfOrder(done)]).toEqual([range(384), [], []]);
  },
);

test('announces its states, and probes after waits that grow', async () => {
  const { send, listen, advance, now, events } = await setUp();
  await send(50);
  await listen({ concurrency: 10, breaker: { maxInterval: 10 * SECOND } }, () => failIf(now() < 30 * SECOND));
  await advance(MINUTE);
  const at = (state) => events.breaker.filter((event) => event.state === state).map((event) => event.at / SECOND);
  expect([at('open'), at('half-open'), at('closed')]).toEqual([[0, 2, 6, 14, 24], [2, 6, 14, 24, 34], [34]]);
  expect(events.breaker[0]).toMatchObject({ listenerId: 'work', delay: 2000, error: { message: 'down' } });
});

test('parks nothing when messages trickle in during an outage', async () => {
  const { send, listen, advance, now, done, parked } = await setUp();
  await listen({ breaker: true }, () => failIf(now() < 10 * MINUTE));
  for (const _ of range(15)) {
    await send(1);
    await advance(45 * SECOND);
  }
  expect([numbersOf(done), parked()]).toEqual([range(15), []]);
});

test('parks a bad message that has no other to compare with, after its patience', async () => {
  const { send, listen, advance, parked, events } = await setUp();
  await send(1);
  await listen({ breaker: true }, () => failIf(true));
  await advance(MINUTE);
  expect(parked()).toEqual([]);
  await advance(3 * SECOND);
  expect([parked(), events.breaker]).toEqual([[0], []]);
});

test('takes scattered bad messages for no outage, and gives each its attempts', async () => {
  const { send, listen, advance, parked, events, calls } = await setUp();
  await send(95);
  await listen({ concurrency: 10, breaker: true }, ({ n }) => failIf(n % 10 === 0));
  await advance(3 * SECOND);
  expect([parked().length, events.breaker, calls.length]).toEqual([10, [], 115]);
});

test('tries a new message at once when all that it holds have failed', async () => {
  const { send, listen, advance, done, parked } = await setUp();
  await send(8);
  await listen({ concurrency: 10, breaker: true }, ({ n }) => failIf(n < 8));
  await advance(HOUR + SECOND);
  await send(1);
  await advance(0);
  expect(numbersOf(done)).toEqual([8]);
  await advance(3 * SECOND);
  expect(parked()).toEqual(range(8));
});

test('gives up in the end', async () => {
  const { send, listen, advance, parked } = await setUp();
  await send(8);
  await listen({ concurrency: 10, breaker: { giveUpAfter: 10 * MINUTE } }, () => failIf(true));
  await advance(10 * MINUTE - 1);
  expect(parked()).toEqual([]);
  await advance(MINUTE);
  expect(parked()).toEqual(range(8));
});

test('parks nothing when the other side comes back for a moment', async () => {
  const { send, listen, advance, now, done, parked } = await setUp();
  await send(20, 20);
  await listen({ concurrency: 10, orderBy: byKey, breaker: true }, () =>
    failIf(now() < 10 * MINUTE && (now() < 5 * MINUTE || done.length > 0)),
  );
  await advance(11 * MINUTE);
  expect([sorted(done), parked()]).toEqual([range(20), []]);
});

test.for([{}, { concurrency: 10 }, { retry: { maxAttempts: 1 } }, { retry: { blocking: false } }])(
  'parks no message that the probes skipped, when an outage begins as the breaker closes, with %o',
  async (options) => {
    const { send, listen, advance, now, calls, done, parked } = await setUp();
    await send(100, 1000);
    let triedBefore;
    await listen({ ...options, breaker: true }, ({ n }) => {
      failIf(triedBefore ? now() < HOUR : n < 60);
      triedBefore ??= new Set(numbersOf(calls));
    });
    await advance(HOUR + MINUTE);
    const untried = range(100).filter((n) => !triedBefore.has(n));
    expect(untried.filter((n) => n < 60).length).toBeGreaterThan(10);
    expect(sorted(done)).toEqual(expect.arrayContaining(untried));
    expect(parked().filter((n) => !triedBefore.has(n))).toEqual([]);
  },
);

test("does not count a handler's own verdict, and stays away for as long as it is asked to", async () => {
  const { send, listen, advance, now, calls, parked, done } = await setUp();
  await send(30);
  await listen({ concurrency: 10, breaker: true }, ({ n }) => {
    if (n < 10) throw new AmqpRejectAndDontRequeueError();
    if (now() < MINUTE) throw new RetryAfterError(5 * MINUTE);
  });
  await advance(6 * MINUTE);
  expect([parked(), done.length]).toEqual([range(10), 20]);
  expect(calls.filter(({ at }) => at > 0 && at < 5 * MINUTE)).toEqual([]);
});

test.for(['auto', 'none'])('loses nothing when it is stopped while open, under ackMode %s', async (ackMode) => {
  const { send, listen, advance, ready, parked } = await setUp();
  await send(40);
  const listener = await listen({ concurrency: 10, breaker: true, ackMode }, () => failIf(true));
  await advance(MINUTE);
  await listener.stop();
  await advance(SECOND);
  expect([await ready(), parked()]).toEqual([40, []]);
});

test('parks every message of one bad key, though no good one is left to compare with', async () => {
  const { send, listen, advance, done, parked } = await setUp();
  await send(100, 10);
  await listen({ concurrency: 10, orderBy: byKey, breaker: true }, ({ key }) => failIf(key === 3));
  await advance(30 * SECOND);
  expect([done.length, parked()]).toEqual([90, range(10).map((n) => n * 10 + 3)]);
});

test('keeps the rest of a batch whose first message cannot be read', async () => {
  const { send, listen, advance, kit, now, done } = await setUp();
  await send(6);
  await listen({ concurrency: 6, batch: { size: 2 }, breaker: true }, () => failIf(now() < 2 * MINUTE));
  await advance(MINUTE);
  await kit.template.convertAndSend('', 'work', '{', { contentType: 'application/json' });
  await send(1);
  await advance(2 * MINUTE);
  expect(sorted(done)).toEqual(range(7));
});

test('looks no further than a thousand messages past a prefetch that is set', async () => {
  const { send, listen, advance, ready } = await setUp();
  await send(1500, 3);
  await listen({ concurrency: 3, prefetch: 50, orderBy: byKey, breaker: true }, () => failIf(true));
  await advance(MINUTE);
  expect(await ready()).toBeGreaterThan(400);
});
