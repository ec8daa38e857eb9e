import { Test } from '@nestjs/testing';
import { RabbitTest } from 'springhare/testing';
import { expect, test } from 'vitest';
import { Checkout, TIME_TO_PAY } from './checkout.js';
import { Order, PaymentDue } from './orders.js';
import { ShopModule } from './shop.module.js';

test('a payment falls due after half an hour', async () => {
  await using shop = await RabbitTest.start({ nest: Test.createTestingModule({ imports: [ShopModule] }) });
  await shop.get(Checkout).place(new Order(1), 'acme');
  await shop.clock.advance(TIME_TO_PAY);
  await shop.expectHandled(PaymentDue);
});

test("a stranger's order is parked, and not billed", async () => {
  await using shop = await RabbitTest.start({ nest: Test.createTestingModule({ imports: [ShopModule] }) });
  await shop.get(Checkout).place(new Order(2), 'a stranger');
  await shop.expectParked({ error: /TenantGuard refused/ });
  expect(shop.sent(PaymentDue)).toEqual([]);
});
