import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { OrderPlaced } from './contracts.js';
import { Deadlines, OrderPaid } from './deadlines.js';

const MINUTE = 60_000;
const test = rabbitTest({ components: [Deadlines] });

test('only the unpaid order is cancelled, after 30 minutes', async ({ rabbit }) => {
  const { status } = rabbit.get(Deadlines);
  await rabbit.template.publish(OrderPlaced, { id: 1, cents: 500 });
  await rabbit.template.publish(OrderPlaced, { id: 2, cents: 500 });
  await rabbit.template.publish(OrderPaid, { id: 1 });

  await rabbit.clock.advance(29 * MINUTE);
  expect(status.get(2)).toBeUndefined();

  await rabbit.clock.advance(MINUTE);
  expect(status.get(1)).toBe('paid');
  expect(status.get(2)).toBe('cancelled');
});
