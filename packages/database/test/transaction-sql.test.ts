import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endsTransaction } from '../src/transaction-sql.js';

const ending = ['commit', 'COMMIT WORK', 'rollback', 'abort', 'end', 'rollback and chain'];
const harmless = [
  'select 1',
  'rollback to first',
  'rollback work to savepoint first',
  'select case when $1 then 1 end',
  'create temporary table t (n int) on commit drop',
  "select '; commit', 'it''s; commit'",
  "select e'\\'; commit', '\\'",
  'select 1 as "; commit", 2 as a$b$',
  'do $$ begin perform 1; commit; end $$',
  'select $a$ $$; commit $a$',
  'create function f() returns int begin atomic select 1; end',
];
const gap = fc.constantFrom('', '\n ', "/* it's; commit */", "-- it's; commit\n", '-- a\r', '/* a /* b */ ; commit */');

test('a script ends its transaction if one of its statements does, whatever its comments and strings say', () => {
  const script = fc.array(fc.tuple(gap, fc.constantFrom(...ending, ...harmless, ...harmless)), { maxLength: 4 });
  fc.assert(
    fc.property(script, (parts) => {
      const sql = parts.map((part) => part.join('')).join(';');
      expect(endsTransaction(sql)).toBe(parts.some(([, statement]) => ending.includes(statement)));
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(endsTransaction(`select e'the end ${'x'.repeat(1e7)}'`)).toBe(false);
});
