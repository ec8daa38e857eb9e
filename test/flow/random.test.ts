import fc from 'fast-check';
import { RetryAfterError } from 'springhare';
import { expect, test } from 'vitest';
import { byKey, failIf, HOUR, MINUTE, outOfOrder, range, SECOND, setUp, sorted } from './setup.js';

const situation = fc.record({
  quorum: fc.boolean(),
  keys: fc.constantFrom(2, 5, 40),
  options: fc.record(
    {
      concurrency: fc.constantFrom(1, 3, 10),
      prefetch: fc.constantFrom(4, 30),
      batch: fc.constant({ size: 4 }),
      rateLimit: fc.constant({ max: 20 }),
    },
    { requiredKeys: [] },
  ),
  steps: fc.array(
    fc.record({
      sends: fc.constantFrom(0, 3, 40),
      trouble: fc.constantFrom('none', 'outage', 'pause', 'cut', 'restart', 'retry-after'),
      lasts: fc.constantFrom(SECOND, MINUTE, 31 * MINUTE, 2.5 * HOUR),
    }),
    { minLength: 2, maxLength: 5 },
  ),
});

const COUNT = Number(process.env.FLOW_COUNT ?? 25);

test.for(fc.sample(situation, { seed: 13, numRuns: COUNT }))(
  'handles each message once and in order: %j',
  async ({ quorum, keys, options, steps }) => {
    const { kit, send, listen, advance, done, parked, now } = await setUp({ quorum });
    let [downUntil, waitsUntil] = [0, 0];
    // The breaker keeps a lone message for as long as the longest outage here.
    const breaker = { maxInterval: 10 * MINUTE, patience: 20 * HOUR };
    const listener = await listen({ ...options, orderBy: byKey, breaker }, ({ key }) => {
      if (key === 0 && now() < waitsUntil) throw new RetryAfterError(waitsUntil - now());
      failIf(now() < downUntil);
    });
    let sent = 0;
    for (const { sends, trouble, lasts } of steps) {
      if (trouble === 'outage') downUntil = now() + lasts + MINUTE;
      if (trouble === 'retry-after' && waitsUntil === 0) waitsUntil = now() + lasts;
      if (trouble === 'pause') listener.pause();
      await send(sends, keys);
      sent += sends;
      await advance(0);
      if (trouble === 'cut') await kit.faults.dropConnections();
      if (trouble === 'restart') await listener.stop().then(() => listener.start());
      await advance(lasts);
      listener.resume();
    }
    await advance(21 * HOUR);
    expect([sorted(done), parked(), outOfOrder(done)]).toEqual([range(sent), [], []]);
  },
);
