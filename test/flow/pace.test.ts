import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { RabbitListener, RetryAfterError } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { byKey, failIf, HOUR, MINUTE, numbersOf, outOfOrder, range, SECOND, setUp, sorted } from './setup.js';

describe('a rate limit', () => {
  test.for([
    {},
    { concurrency: 50 },
    { concurrency: 8, orderBy: byKey },
    { concurrency: 8, retry: { blocking: false, initialInterval: 100 } },
  ])('holds in every window, retries included, with %o', async (options) => {
    const { send, listen, advance, calls, done } = await setUp();
    await send(7, 5);
    const retry = { initialInterval: 10 };
    await listen({ retry, ...options, rateLimit: { max: 10, per: SECOND } }, ({ n, retryCount }) =>
      failIf(n % 5 === 1 && retryCount === 0),
    );
    await advance(900);
    await send(93, 5);
    await advance(12 * SECOND);
    expect([sorted(done), calls.length]).toEqual([range(100), 120]);
    expect(calls.filter(({ at }, index) => index >= 10 && at - calls[index - 10].at < SECOND)).toEqual([]);
  });

  test('counts a batch as one call, and outlasts a restart', async () => {
    const { send, listen, advance, done } = await setUp();
    await send(50);
    const listener = await listen({ batch: { size: 10 }, rateLimit: { max: 2, per: MINUTE } });
    await advance(0);
    await listener.stop();
    await listener.start();
    await advance(MINUTE - 1);
    expect(done).toHaveLength(20);
    await advance(1);
    expect(numbersOf(done)).toEqual(range(40));
  });

  test.for([{}, { orderBy: byKey }])('loses nothing at a stop without acks, with %o', async (options) => {
    const { send, listen, advance, done, ready } = await setUp();
    await send(100, 3);
    const listener = await listen({ ...options, ackMode: 'none', rateLimit: { max: 5 } });
    await advance(0);
    await listener.stop();
    await advance(SECOND);
    expect([done.length, await ready()]).toEqual([5, 95]);
  });

  test('leaves the backlog in the queue, and blames no message for waiting past the ack timeout', async () => {
    const { send, listen, advance, done, parked, ready } = await setUp({ quorum: true });
    await send(30);
    const listener = await listen({ concurrency: 5, rateLimit: { max: 1, per: 20 * MINUTE } });
    await advance(10 * MINUTE);
    expect([listener.status.state, (await ready()) > 15]).toEqual(['running', true]);
    await advance(10 * HOUR);
    expect([sorted(done), parked()]).toEqual([range(30), []]);
  });
});

describe('a timeout', () => {
  test('fires the signal, and counts as a failure', async () => {
    const { send, listen, advance, calls, done, events } = await setUp({}, { timeout: 200 });
    await send(2);
    const reasons = [];
    const work = async ({ n }, signal) => {
      if (n === 1) return;
      await once(signal, 'abort');
      reasons.push(signal.reason.code);
      await new Promise(() => {});
    };
    await listen({ timeout: 10 * SECOND }, work, ['signal']);
    await advance(MINUTE);
    expect([calls.map(({ at }) => at / SECOND), numbersOf(done)]).toEqual([[0, 11, 23, 33], [1]]);
    expect([reasons, events.parked[0].error.message]).toEqual([
      Array(3).fill('HANDLER_TIMEOUT'),
      expect.stringContaining('10000 ms'),
    ]);
  });

  test('leaves a call that has timed out no say, and none of its sends', async () => {
    const { send, listen, advance, kit, calls, ready, parked } = await setUp({}, { timeout: 200 });
    await send(1);
    const late = [];
    const work = async (_, acknowledgment, signal) => {
      await kit.template.convertAndSend('work', { n: 9 });
      await once(signal, 'abort');
      acknowledgment.ack();
      await sleep(5);
      late.push(await kit.template.convertAndSend('work', { n: 9 }).catch((error) => error.code));
    };
    await listen({ timeout: SECOND, ackMode: 'manual', transacted: true, retry: { maxAttempts: 2 } }, work, [
      'acknowledgment',
      'signal',
    ]);
    await advance(MINUTE);
    await expect.poll(() => late).toEqual(['HANDLER_TIMEOUT', 'HANDLER_TIMEOUT']);
    expect([numbersOf(calls), parked(), await ready()]).toEqual([[0, 0], [0], 0]);
  });

  test('opens the breaker when calls hang', async () => {
    const { send, listen, advance, now, done, parked } = await setUp({}, { timeout: 200 });
    await send(20);
    await listen(
      { concurrency: 10, timeout: SECOND, breaker: true },
      () => now() < 10 * SECOND && new Promise(() => {}),
    );
    await advance(MINUTE);
    expect([sorted(done), parked()]).toEqual([range(20), []]);
  });
});

describe('the wait for a retry', () => {
  test('is spread by the jitter, to both sides', async () => {
    const { send, listen, advance, events } = await setUp();
    await send(100);
    await listen({ concurrency: 100, retry: { jitter: 0.2 } }, ({ retryCount }) => failIf(retryCount === 0));
    await advance(2 * SECOND);
    const delays = events.retried.map(({ delay }) => delay).sort((a, b) => a - b);
    expect([delays[0] >= 800, delays[10] < 1000, delays[89] > 1000, delays[99] <= 1200]).toEqual(Array(4).fill(true));
  });

  test.for([true, false])(
    'is what a RetryAfterError asks, which counts as an attempt (blocking: %s)',
    async (blocking) => {
      const { send, listen, advance, calls, parked } = await setUp();
      await send(1);
      await listen({ retry: { blocking, maxInterval: SECOND, jitter: 0.5 } }, () =>
        Promise.reject(new RetryAfterError(30 * SECOND)),
      );
      await advance(2 * MINUTE);
      expect([calls.map(({ at }) => at / SECOND), parked()]).toEqual([[0, 30, 60], [0]]);
      expect(() => new RetryAfterError(Number('soon'))).toThrow(/number of milliseconds, not NaN/);
    },
  );
});

describe('a pause', () => {
  test('may come from the handler, and holds its retry too', async () => {
    const { send, listen, advance, calls, done, kit } = await setUp();
    const listener = await listen({}, ({ n, retryCount }) => {
      if (n === 2 && retryCount === 0) listener.pause();
      failIf(listener.paused);
    });
    await send(10);
    await advance(2 * HOUR);
    expect([numbersOf(calls), listener.status.state, kit.app.health().status]).toEqual([[0, 1, 2], 'paused', 'UP']);
    listener.resume();
    await kit.idle();
    expect([numbersOf(done), listener.status.state]).toEqual([range(10), 'running']);
  });

  test('keeps each key in order on a quorum queue, however long it lasts, and outlasts a restart', async () => {
    const { send, listen, advance, done } = await setUp({ quorum: true, deliveryLimit: 5 });
    const listener = await listen({ concurrency: 5, orderBy: byKey });
    listener.pause();
    await send(60, 3);
    await advance(4 * HOUR);
    await listener.stop();
    await listener.start();
    await advance(4 * HOUR);
    expect(done).toEqual([]);
    listener.resume();
    await advance(0);
    expect([sorted(done), outOfOrder(done)]).toEqual([range(60), []]);
  });

  test.for([70 * MINUTE, 3 * HOUR])('keeps each key in order when a handler begins it, for %i ms', async (length) => {
    const { send, listen, advance, done } = await setUp({ quorum: true });
    await send(200, 20);
    const listener = await listen({ concurrency: 10, orderBy: byKey, autoStartup: false }, async ({ n }) => {
      await Promise.resolve();
      if (n === 50) listener.pause();
    });
    await advance(length);
    listener.resume();
    await advance(MINUTE);
    expect([sorted(done), outOfOrder(done)]).toEqual([range(200), []]);
  });

  test('holds a message that waits for the rate limit', async () => {
    const { send, listen, advance, done } = await setUp();
    await send(3);
    const listener = await listen({ concurrency: 3, rateLimit: { max: 1 } });
    await advance(0);
    listener.pause();
    await advance(MINUTE);
    listener.resume();
    await advance(SECOND);
    expect(done.map(({ at }) => at / SECOND)).toEqual([0, 60, 61]);
  });
});

test('each of these can be set from the settings, for all listeners or for one', async () => {
  class Workers {
    @RabbitListener({ id: 'usual', queuesToDeclare: 'a' }) usual() {}
    @RabbitListener({ id: 'own', queuesToDeclare: 'b', breaker: false, rateLimit: { max: '${rate}' }, timeout: 0 })
    own() {}
  }
  const given = {
    breaker: 'true',
    'breaker.max-interval': '1m',
    'rate-limit.max': '40',
    'rate-limit.per': '2s',
    timeout: '10s',
    'retry.jitter': '0.2',
  };
  const properties = Object.fromEntries(
    Object.entries(given).map(([key, value]) => [`spring.rabbitmq.listener.${key}`, value]),
  );
  const kit = await RabbitTest.start({ components: [Workers], properties: { ...properties, rate: '7' } });
  onTestFinished(() => kit.close());
  expect(['usual', 'own'].map((id) => kit.app.listeners.get(id).settings)).toMatchObject([
    {
      breaker: { threshold: 5, maxInterval: MINUTE },
      rateLimit: { max: 40, per: 2000 },
      timeout: 10_000,
      retry: { jitter: 0.2 },
    },
    { breaker: undefined, rateLimit: { max: 7, per: 2000 }, timeout: 0 },
  ]);
});
