import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Fifo } from '../src/support/fifo.js';

test('behaves like an array at both ends', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('push', 'shift', 'prepend'), fc.nat(1500)));
  fc.assert(
    fc.property(steps, (script) => {
      const fifo = new Fifo<number>();
      const model: number[] = [];
      let next = 0;
      for (const [step, count] of script) {
        const items = Array.from({ length: count }, () => next++);
        if (step === 'shift') expect(items.map(() => fifo.shift())).toEqual(items.map(() => model.shift()));
        else if (step === 'prepend') fifo.prepend(items);
        else for (const item of items) fifo.push(item);
        if (step !== 'shift') model[step === 'push' ? 'push' : 'unshift'](...items);
        expect([fifo.length, fifo.peek()]).toEqual([model.length, model[0]]);
      }
      expect(fifo.clear()).toEqual(model);
    }),
    { seed: 4, numRuns: 50 },
  );
});
