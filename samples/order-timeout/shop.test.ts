import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Checkout, components, Order, OrderBook } from './shop.js';

const test = rabbitTest({ components });
const MINUTE = 60_000;

test('an unpaid order is closed after 30 minutes, and no sooner', async ({ rabbit }) => {
  await rabbit.get(Checkout).place(new Order(1));

  await rabbit.clock.advance(30 * MINUTE - 1);
  expect(rabbit.get(OrderBook).get(1)).toBe('unpaid');

  await rabbit.clock.advance(1);
  expect(rabbit.get(OrderBook).get(1)).toBe('closed');
});

test('an order that is paid in time stays paid', async ({ rabbit }) => {
  await rabbit.get(Checkout).place(new Order(1));
  await rabbit.clock.advance(10 * MINUTE);
  rabbit.get(Checkout).pay(1);
  await rabbit.clock.advance(20 * MINUTE);

  await rabbit.expectHandled(Order);
  expect(rabbit.get(OrderBook).get(1)).toBe('paid');
});
