import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Deque } from '../../src/model/collections/deque.js';
import { Heap } from '../../src/model/collections/heap.js';
import { Timer } from '../../src/model/deadlines.js';
import { Entry } from '../../src/model/entry.js';
import { toTable } from '../../src/model/fields.js';
import { createBacklog } from '../../src/model/queue/backlog.js';
import { Unacked } from '../../src/model/session/unacked.js';
import { createModel } from './support.js';

const seeded = { seed: 1, numRuns: 100 };
const steps = (...names) => fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(1000)), { size: 'large' });

test.for([
  ['a deque', () => new Deque<number>(), (items) => items],
  ['a heap', () => new Heap<number>((a, b) => a < b), (items) => items.sort((a, b) => a - b)],
] as const)('%s behaves as an array does', ([, create, arrange]) => {
  fc.assert(
    fc.property(steps('push', 'push', 'push', 'shift', 'shift', 'retain'), (script) => {
      const subject = create();
      let items: number[] = [];
      for (const [step, value] of script) {
        const keep = (item) => item % 10 !== value % 10;
        if (step === 'shift') expect(subject.shift()).toBe(items.shift());
        else if (step === 'push') subject.push(value);
        else subject.retain(keep);
        items = arrange(step === 'push' ? [...items, value] : step === 'retain' ? items.filter(keep) : items);
      }
      expect([[...subject], subject.length, subject.peek()]).toEqual([items, items.length, items[0]]);
    }),
    seeded,
  );
});

test('a deque keeps its order as it grows large and shrinks again', () => {
  const deque = new Deque<number>();
  const numbers = Array.from({ length: 50_000 }, (_, index) => index);
  for (const number of numbers) deque.push(number);
  expect(numbers.every((number) => deque.shift() === number)).toBe(true);
  expect(deque.peek()).toBeUndefined();
});

test('unacked deliveries can be settled in any order, singly or in ranges', () => {
  fc.assert(
    fc.property(steps('add', 'add', 'one', 'one', 'one', 'range'), (script) => {
      const unacked = new Unacked();
      let tags: number[] = [];
      let last = 0;
      for (const [step, value] of script) {
        for (let count = step === 'add' ? value % 200 : 0; count > 0; count--) {
          last += 1 + (value % 2);
          tags.push(last);
          unacked.add({ tag: last } as any);
        }
        if (step === 'add') continue;
        const tag = value % 5 === 0 ? value + 1 : (tags[value % tags.length] ?? 1);
        const take = () => unacked.take(tag, step === 'range').map((delivery) => delivery.tag);
        const taken = (other) => (step === 'range' ? other <= tag : other === tag);
        if (!tags.includes(tag)) expect(take).toThrow(`unknown delivery tag ${tag}`);
        else {
          expect(take().join()).toBe(tags.filter(taken).join());
          tags = tags.filter((other) => !taken(other));
        }
      }
      expect([unacked.size, unacked.list().map(({ tag }) => tag)]).toEqual([tags.length, tags]);
    }),
    seeded,
  );
});

test.for([
  ['classic', {}, () => 0],
  ['classic', { 'x-max-priority': 3 }, (entry) => Math.min(entry.priority, 3)],
  ['quorum', {}, undefined],
] as const)('a %s backlog with %o lists its entries in the order that it gives them out', ([type, args, rank]) => {
  fc.assert(
    fc.property(steps('push', 'push', 'shift', 'putBack'), (script) => {
      const backlog = createBacklog(type, toTable(args));
      const out: Entry[] = [];
      script.forEach(([step, value], seq) => {
        if (step === 'push') backlog.push(new Entry(seq, undefined, 0, value % 8, 0));
        else if (step === 'shift' && backlog.peek()) out.push(backlog.shift()!);
        else if (out.length > 0) backlog.putBack(out.splice(value % out.length, 1)[0]!);
      });
      const listed = [...backlog];
      expect(listed.every((entry) => entry === backlog.shift())).toBe(true);
      expect(backlog.peek()).toBeUndefined();
      if (rank) expect(listed).toEqual(listed.toSorted((a, b) => rank(b) - rank(a) || a.seq - b.seq));
    }),
    seeded,
  );
});

test('timers fire once each, at the earliest time that they were given, unless cancelled', () => {
  fc.assert(
    fc.property(steps('set', 'set', 'cancel', 'advance'), (script) => {
      const { model, clock } = createModel();
      const due = new Array(7).fill(Infinity);
      const fired: boolean[] = [];
      const timers = due.map(
        (_, index) =>
          new Timer(model.deadlines, () => {
            fired.push(clock.now() === due[index]);
            due[index] = Infinity;
          }),
      );
      for (const [step, value] of script) {
        const index = value % due.length;
        if (step === 'advance') clock.advance(value >> 2);
        else if (step === 'set') timers[index]!.fireBy(clock.now() + value);
        else timers[index]!.cancel();
        if (step !== 'advance') due[index] = step === 'set' ? Math.min(due[index], clock.now() + value) : Infinity;
      }
      clock.advance(1000);
      expect([fired.includes(false), Math.min(...due)]).toEqual([false, Infinity]);
    }),
    seeded,
  );
});
