import { rabbitTest } from 'springhare/testing/vitest';
import { Checkout } from './checkout.js';
import { OrderPlaced } from './contracts.js';
import { Warehouse } from './warehouse.js';

const test = rabbitTest({ components: [Checkout, Warehouse] });

test('an order is packed', async ({ rabbit }) => {
  await rabbit.get(Checkout).place({ id: 7, cents: 1999 });
  await rabbit.expectHandled({ contract: OrderPlaced, queue: 'warehouse', times: 1 });
});

test('an order that is too valuable is parked', async ({ rabbit }) => {
  await rabbit.get(Checkout).place({ id: 8, cents: 5_000_000 });
  await rabbit.clock.advance(3000);
  await rabbit.expectParked({ queue: 'warehouse', error: 'too valuable' });
});
