import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupIdOf, Pace, ParkedGroups } from '../src/index.js';

const failure = (error: string, queue = 'q') => ({ queue, error, parkedAt: undefined });
const isOneGroup = (a: string, b: string) => groupIdOf(failure(a)) === groupIdOf(failure(b));

test.for([
  ['Order 17 not found', 'Order 9001 not found', true],
  ['No user ada@example.com', 'No user bo@example.org', true],
  ['Lock 3f2a9c10-77aa-4b1e-9d55-0c1de2f3a4b5 is held', 'Lock 0c1de2f3-aaaa-4b1e-9d55-3f2a9c1077aa is held', true],
  ['connect ECONNREFUSED 10.0.0.1:5432\nat a', 'connect ECONNREFUSED 10.0.0.7:5432\nat b', true],
  ['Request failed with status code 404', 'Request failed with status code 503', false],
  ['Order 17 not found', 'Order 17 is locked', false],
] as const)('%s and %s are one group: %s', ([a, b, expected]) => expect(isOneGroup(a, b)).toBe(expected));

test('groups count each message once, under the id that chooses it', () => {
  const failures = fc.array(fc.tuple(fc.string({ unit: fc.constantFrom(...'ab1 .\n') }), fc.constantFrom('q', 'r')));
  const holds = fc.property(failures, (given) => {
    const all = given.map(([error, queue]) => failure(error, queue));
    const groups = new ParkedGroups();
    for (const each of all) groups.add(each);
    const listed = groups.largestFirst();
    expect(listed.reduce((sum, { count }) => sum + count, 0)).toBe(all.length);
    for (const { id, count, queue } of listed)
      expect(all.filter((each) => groupIdOf(each) === id).map((each) => each.queue)).toEqual(Array(count).fill(queue));
  });
  fc.assert(holds, { seed: 1 });
});

test.for([0.5, 7, 50, 10_000])('a pace of %s a second is kept, also after a stall', async (rate) => {
  let now = 0;
  const schedule = (delay: number, task: () => void) => {
    now += delay;
    queueMicrotask(task);
    return () => {};
  };
  const pace = new Pace(rate, { now: () => now, schedule });
  now = 3_600_000;
  let sent = 0;
  while (now < 3_660_000) {
    const allowed = await pace.allowance();
    pace.spend(allowed);
    sent += allowed;
  }
  expect(sent).toBeGreaterThanOrEqual(60 * rate);
  expect(sent).toBeLessThanOrEqual(60.3 * rate + 2);
});
