import { Database } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Reports } from './reports.js';

const DAY = 86_400_000;
const test = rabbitTest({ components: [Reports], database: true });

test('a report is written at two each night', async ({ rabbit }) => {
  await rabbit.clock.advance(3 * DAY);

  const { rows } = await rabbit.get(Database).query('select made_for from reports');
  expect(rows.map((row) => row.made_for.getUTCHours())).toEqual([2, 2, 2]);
});
