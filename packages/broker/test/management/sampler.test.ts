import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MINUTE, PERIOD, Sampler, Ticks } from '../../src/management/stats/sampler.js';

it('gives the rate and the samples that a full record would, as far back as it keeps them', () => {
  const steps = fc.array(fc.oneof(fc.constant(0), fc.nat(1000)), { minLength: 2, maxLength: 120, size: 'max' });
  fc.assert(
    fc.property(steps, fc.integer({ min: 1, max: 5 }), (increases, every) => {
      const ticks = new Ticks();
      const item = { count: 0 };
      const sampler = new Sampler(ticks, { count: (counted: typeof item) => counted.count });
      const record = increases.map((increase, tick) => {
        item.count += increase;
        ticks.advance(tick * PERIOD);
        sampler.sample([item]);
        return { sample: item.count, timestamp: tick * PERIOD };
      });
      const { rate, samples } = sampler.details(item, 'count', { age: 3600, increment: (every * PERIOD) / 1000 });
      const expected = record.reverse().filter((_, age) => age % every === 0);
      expect(rate).toBe((increases.at(-1)! * 1000) / PERIOD);
      expect(samples).toEqual(expected.slice(0, samples!.length));
      expect(samples!.length).toBeGreaterThanOrEqual(Math.min(expected.length, Math.floor(MINUTE / every)));
    }),
    { seed: 5, numRuns: 200 },
  );
});
