import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SimulatedClock } from '../../../test/conservation/stage/simulated-clock.js';
import { DueOrder } from '../src/relay/due-order.js';
import { ExpiryWatch } from '../src/relay/expiry-watch.js';

test('releases each held item at its time, and those of one time in the order of their arrival', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 20 })), (dues) => {
      const clock = new SimulatedClock(0);
      const released = [];
      const order = new DueOrder(clock, 0, (index) => released.push([clock.now(), index]));
      for (const [index, due] of dues.entries()) order.add(index, due);
      while (Number.isFinite(clock.timeToNext)) {
        clock.advance(clock.timeToNext);
        clock.runDue();
      }
      expect(released).toEqual(dues.map((due, index) => [due, index]).sort(([a], [b]) => a - b));
    }),
    { seed: 3 },
  );
});

test('uses the queues within any expiry of a second or more, however late the broker notices it', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1000, max: 400_000 }), fc.integer({ min: 0, max: 5000 }), (expires, slack) => {
      const watch = new ExpiryWatch();
      for (let now = 0; now < 2 * expires + 20_000; now += watch.period) {
        if (!watch.isSettled) watch.observe(now < expires + slack, now);
        expect(watch.period).toBeLessThanOrEqual(expires / 2);
      }
    }),
    { seed: 4, numRuns: 30 },
  );
});

test('comes to use the queues once a minute where nothing expires', () => {
  const watch = new ExpiryWatch();
  for (let now = 0; now < 300_000; now += watch.period) watch.observe(true, now);
  expect(watch.period).toBe(60_000);
});
