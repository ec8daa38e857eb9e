import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Checkout } from './checkout.js';
import { components } from './components.js';
import type { Order } from './contracts.js';
import { PaymentProvider } from './payment-provider.js';

const MINUTE = 60_000;
const provider = {
  isUp: false,
  charged: [] as number[],
  async charge(order: Order): Promise<void> {
    if (!this.isUp) throw new Error('The provider is down');
    this.charged.push(order.id);
  },
};
const test = rabbitTest({ components, stubs: [[PaymentProvider, provider]] });

test('orders wait out an outage, and none is parked', async ({ rabbit }) => {
  rabbit.allowFailures('The provider is down');
  for (const id of [1, 2, 3]) await rabbit.get(Checkout).place({ id, cents: 1999 });
  await rabbit.clock.advance(10 * MINUTE);

  provider.isUp = true;
  await rabbit.clock.advance(MINUTE);
  expect(provider.charged.toSorted()).toEqual([1, 2, 3]);
  expect(rabbit.parked()).toEqual([]);
});
