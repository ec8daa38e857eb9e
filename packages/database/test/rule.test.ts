import { expect, test } from 'vitest';
import { ruleOf } from '../src/scheduling/rule.js';

async function ticks(cron: string, from: string, count: number) {
  const rule = await ruleOf({ cron, zone: 'Europe/Berlin' }, 'Job');
  let time = Date.parse(from);
  return Array.from({ length: count }, () => {
    time = rule.next(time, time);
    return new Date(time).toISOString().slice(5, 16);
  });
}

test.for([
  [
    'a time that is skipped comes right after the gap',
    '0 30 2 * * *',
    '2027-03-27T12:00Z',
    ['03-28T01:00', '03-29T00:30'],
  ],
  ['a time that comes twice runs once', '0 30 2 * * *', '2027-10-30T12:00Z', ['10-31T00:30', '11-01T01:30']],
  [
    'an hourly job runs in both hours',
    '0 0 * * * *',
    '2027-10-30T23:30Z',
    ['10-31T00:00', '10-31T01:00', '10-31T02:00'],
  ],
  [
    'an hourly job leaves out the gap',
    '0 0 * * * *',
    '2027-03-27T23:30Z',
    ['03-28T00:00', '03-28T01:00', '03-28T02:00'],
  ],
  ["Spring's steps and question mark", '0 0/20 * * * ?', '2027-01-01T00:00Z', ['01-01T00:20', '01-01T00:40']],
  ['six fields want both days', '0 0 12 13 * FRI', '2027-01-01T00:00Z', ['08-13T10:00']],
  ['five fields take either day', '0 12 13 * FRI', '2027-01-07T00:00Z', ['01-08T11:00', '01-13T11:00']],
  [
    "Spring's week starts on Monday",
    '0 0 12 * * */2',
    '2027-01-04T00:00Z',
    ['01-04T11:00', '01-06T11:00', '01-08T11:00', '01-10T11:00'],
  ],
  ['the last day', '0 0 12 L * *', '2027-02-01T00:00Z', ['02-28T11:00']],
  ['a macro', '@daily', '2027-02-01T00:00Z', ['02-01T23:00']],
] as const)('%s', async ([, cron, from, expected]) => {
  expect(await ticks(cron, from, expected.length)).toEqual(expected);
});

test('a fixed rate keeps its step after ticks were missed', async () => {
  const rule = await ruleOf({ fixedRate: '10s' }, 'Job');
  expect([rule.next(3000, 3000), rule.next(47_000, 3000)]).toEqual([13_000, 53_000]);
});
