import { Database } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Checkout, components, Payments } from './shop.js';

const test = rabbitTest({ components, database: true });
const MINUTE = 60_000;

async function orderChair(rabbit, inStock) {
  const db = rabbit.get(Database);
  await db.query("insert into stock values ('chair', $1)", [inStock]);
  const orderId = await rabbit.get(Checkout).place('chair');
  const books = async () => {
    await rabbit.idle();
    const { rows } = await db.query(
      'select (select count from stock) as stock, (select coalesce(sum(amount), 0)::int from payments) as payments',
    );
    return { status: await rabbit.get(Checkout).statusOf(orderId), ...rows[0] };
  };
  return { pay: () => rabbit.get(Payments).pay(orderId), books };
}

test('an order that is paid and in stock is shipped, and does not time out', async ({ rabbit }) => {
  const { pay, books } = await orderChair(rabbit, 20);
  await rabbit.clock.advance(29 * MINUTE);
  expect(await books()).toEqual({ status: 'open', stock: 19, payments: 0 });
  await pay();
  await rabbit.clock.advance(2 * MINUTE);
  expect(await books()).toEqual({ status: 'shipped', stock: 19, payments: 1 });
});

test('an unpaid order gives its stock back after 30 minutes, and a late payment is refunded', async ({ rabbit }) => {
  const { pay, books } = await orderChair(rabbit, 20);
  await rabbit.clock.advance(30 * MINUTE);
  expect(await books()).toEqual({ status: 'unpaid', stock: 20, payments: 0 });
  await pay();
  expect(await books()).toEqual({ status: 'unpaid', stock: 20, payments: 0 });
});

test('a paid order that is sold out is refunded', async ({ rabbit }) => {
  const { pay, books } = await orderChair(rabbit, 0);
  await pay();
  expect(await books()).toEqual({ status: 'sold out', stock: 0, payments: 0 });
});

test('a message that comes twice takes stock once', async ({ rabbit }) => {
  rabbit.faults.redeliverNext('warehouse');
  const { books } = await orderChair(rabbit, 5);
  expect(await books()).toMatchObject({ stock: 4 });
});

test('the warehouse is restocked at night', async ({ rabbit }) => {
  const { books } = await orderChair(rabbit, 0);
  await rabbit.clock.advance(25 * 60 * MINUTE);
  expect(await books()).toMatchObject({ stock: 10 });
});
