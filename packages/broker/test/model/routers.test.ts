import fc from 'fast-check';
import { expect, test } from 'vitest';
import { consistentHash } from '../../src/model/exchanges/consistent-hash.js';
import { headers } from '../../src/model/exchanges/headers.js';
import { localRandom } from '../../src/model/exchanges/local-random.js';
import { topic } from '../../src/model/exchanges/topic.js';
import { toTable } from '../../src/model/fields.js';
import { Message } from '../../src/model/message.js';
import { binding, createRouter } from './support.js';

const seeded = { seed: 1, numRuns: 300 };
const message = (properties = {}) => Message.of('x', '', properties, Buffer.alloc(0));
const destinations = (bindings) => [...new Set(bindings.map(({ destination }) => destination))].sort();

/** Binds them all, unbinds every third, and gives the router with those that are left. */
function routerWith(type, bindings) {
  const router = createRouter(type);
  for (const each of bindings) router.bind(each);
  for (const each of bindings.filter((_, index) => index % 3 === 2)) router.unbind(each);
  return [router, bindings.filter((_, index) => index % 3 !== 2)];
}

function matchesTopic([first, ...rest]: string[], words: string[]) {
  if (first === undefined) return words.length === 0;
  if (first === '#') return [...words, ''].some((_, skipped) => matchesTopic(rest, words.slice(skipped)));
  return words.length > 0 && (first === '*' || first === words[0]) && matchesTopic(rest, words.slice(1));
}

test('a topic exchange matches as the definition of * and # says', () => {
  // The two long words have the same hash.
  const key = fc
    .array(fc.constantFrom('a', 'mwm', '90ba', '', '*', '#'), { maxLength: 5 })
    .map((words) => words.join('.'));
  const split = (text) => (text === '' ? [] : text.split('.'));
  fc.assert(
    fc.property(fc.array(key, { maxLength: 30, size: 'max' }), fc.array(key), (patterns, keys) => {
      const all = patterns.map((pattern, index) => binding(`q${index}`, pattern));
      const [router, bound] = routerWith(topic, all);
      for (const routingKey of keys) {
        const expected = bound.filter((each) => matchesTopic(split(each.routingKey), split(routingKey)));
        expect(destinations(router.route(routingKey, message()))).toEqual(destinations(expected));
      }
    }),
    seeded,
  );
});

test('a pattern that would take a backtracking matcher for ever is answered', () => {
  const router = createRouter(topic);
  router.bind(binding('never', `${'#.a.'.repeat(60)}z`));
  router.bind(binding('always', '#.'.repeat(127).concat('#')));
  expect(destinations(router.route('a.'.repeat(127).concat('a'), message()))).toEqual(['always']);
});

test('a headers exchange matches as testing each binding would', () => {
  const table = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'x-d'), fc.constantFrom(1, '1', true, null));
  const mode = fc.constantFrom('all', 'any', 'all-with-x', 'any-with-x');
  fc.assert(
    fc.property(fc.array(fc.tuple(mode, table)), table, (rules, sent) => {
      const all = rules.map(([match, args], index) => binding(index, '', toTable({ ...args, 'x-match': match })));
      const [router, bound] = routerWith(headers, all);
      const expected = bound.filter(({ destination }) => {
        const [match, args] = rules[destination]!;
        const met = Object.entries(args)
          .filter(([name]) => match.endsWith('-x') || !name.startsWith('x-'))
          .map(([name, value]) => name in sent && (value === null || value === sent[name]));
        return match.startsWith('all') ? !met.includes(false) : met.includes(true);
      });
      expect(destinations(router.route('', message({ headers: toTable(sent) })))).toEqual(destinations(expected));
    }),
    seeded,
  );
});

const keys = Array.from({ length: 8000 }, (_, index) => `order-${index}`);
const owners = (router) => keys.map((key) => router.route(key, message())[0].destination);

test('a local random exchange gives each message to one queue, and some to each', () => {
  const router = createRouter(localRandom);
  for (const name of ['a', 'b']) router.bind(binding(name, ''));
  const picks = keys.flatMap((key) => router.route(key, message()));
  expect([picks.length, destinations(picks)]).toEqual([keys.length, ['a', 'b']]);
});

test('a consistent hash shares keys out by weight, whatever the order of binding', () => {
  const bindings = [binding('a', '1'), binding('b', '1'), binding('c', '2')];
  const [router, reversed] = [createRouter(consistentHash), createRouter(consistentHash)];
  for (const each of bindings) router.bind(each);
  for (const each of bindings.toReversed()) reversed.bind(each);
  const share = (name) => owners(router).filter((owner) => owner === name).length / keys.length;
  expect([share('a'), share('b'), share('c')]).toEqual([0.25, 0.25, 0.5].map((value) => expect.closeTo(value, 1.3)));
  expect(owners(reversed).join()).toBe(owners(router).join());
});

test('a consistent hash moves only the keys of a queue that is unbound', () => {
  const router = createRouter(consistentHash);
  const bindings = ['a', 'b', 'c'].map((name) => binding(name, '1'));
  for (const each of bindings) router.bind(each);
  const before = owners(router);
  router.unbind(bindings[0]);
  expect(owners(router).filter((owner, index) => owner !== before[index] && before[index] !== 'a')).toEqual([]);
});

test.for([
  [{ 'hash-header': 'tenant' }, (value) => ({ headers: toTable({ tenant: value }) })],
  [{ 'hash-property': 'message_id' }, (value) => ({ messageId: value })],
] as const)('a consistent hash with %o ignores the routing key', ([args, propertiesOf]) => {
  const router = createRouter(consistentHash, args);
  for (const name of ['a', 'b']) router.bind(binding(name, '1'));
  const some = keys.slice(0, 50);
  expect(destinations(some.flatMap((key) => router.route(key, message(propertiesOf('same')))))).toHaveLength(1);
  expect(destinations(some.flatMap((key) => router.route('same', message(propertiesOf(key)))))).toHaveLength(2);
});
