import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TopicPattern } from '../src/topic-pattern.js';

const patterns = fc.array(fc.constantFrom('a', 'b', '*', '#'), { maxLength: 4 });

function matches([head, ...rest]: string[], key: string[]): boolean {
  if (head === undefined) return key.length === 0;
  if (head === '#') return matches(rest, key) || (key.length > 0 && matches([head, ...rest], key.slice(1)));
  return key.length > 0 && (head === '*' || head === key[0]) && matches(rest, key.slice(1));
}

const keysUpTo = (length: number): string[][] =>
  length === 0
    ? [[]]
    : [
        [],
        ...keysUpTo(length - 1).flatMap((key) => [
          ['a', ...key],
          ['b', ...key],
        ]),
      ];

test('matches a key as a topic exchange does, where wildcards in the key are plain words', () => {
  fc.assert(
    fc.property(patterns, patterns, (pattern, key) => {
      expect(new TopicPattern(pattern.join('.')).matches(key.join('.'))).toBe(matches(pattern, key));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('finds two patterns overlapping exactly when some key matches both', () => {
  const keys = keysUpTo(6);
  fc.assert(
    fc.property(patterns, patterns, (one, other) => {
      const shared = keys.some((key) => matches(one, key) && matches(other, key));
      expect(new TopicPattern(one.join('.')).overlaps(new TopicPattern(other.join('.')))).toBe(shared);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

test('rejects a long key against many # without backtracking', () => {
  expect(new TopicPattern(`${'#.'.repeat(100)}b`).matches(`${'a.'.repeat(120)}a`)).toBe(false);
});
