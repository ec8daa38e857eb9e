import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Acker } from '../src/listener/acker.js';

const steps = fc.array(
  fc.tuple(fc.constantFrom('deliver', 'deliver', 'ack', 'ack', 'reject', 'requeue', 'flush'), fc.nat()),
  {
    maxLength: 80,
    size: 'max',
  },
);

test('tells the broker of exactly the settled deliveries, each once', () => {
  fc.assert(
    fc.property(steps, (script) => {
      const atBroker = new Set<number>();
      const handling: number[] = [];
      const settle = (tag, multiple) => {
        expect(atBroker.has(tag)).toBe(true);
        for (const other of atBroker) if (other === tag || (multiple && other < tag)) atBroker.delete(other);
        expect(handling.filter((held) => !atBroker.has(held))).toEqual([]);
      };
      const acker = new Acker({
        ack: settle,
        reject: (tag) => settle(tag, false),
        requeue: (tag) => settle(tag, false),
      });
      let last = 0;
      for (const [step, choice] of script) {
        if (step === 'deliver') {
          atBroker.add(++last);
          handling.push(last);
          acker.delivered(last);
        } else if (step === 'flush') acker.flush();
        else if (handling.length > 0) acker[step](handling.splice(choice % handling.length, 1)[0], false);
      }
      acker.flush();
      expect([...atBroker]).toEqual(handling);
    }),
    { seed: 3, numRuns: 500 },
  );
});
