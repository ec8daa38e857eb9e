import { Database } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Checkout } from './checkout.js';
import { Ledger } from './ledger.js';

const test = rabbitTest({ components: [Checkout, Ledger], database: true });

test('an order is booked once, however often it arrives', async ({ rabbit }) => {
  rabbit.faults.redeliverNext('ledger'); // the broker delivers the first message twice
  await rabbit.get(Checkout).place({ id: 7, cents: 1999 });
  await rabbit.get(Checkout).place({ id: 7, cents: 1999 }); // and the customer clicks twice
  await rabbit.idle();

  const { rows } = await rabbit.get(Database).query('select * from charges');
  expect(rows).toEqual([{ order_id: 7, cents: 1999 }]);
});
