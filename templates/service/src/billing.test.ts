import { rabbitTest } from 'springhare/testing/vitest';
import { beforeEach, expect } from 'vitest';
import { Checkout } from './checkout.js';
import { components } from './components.js';
import type { Order } from './contracts.js';
import { PaymentProvider } from './payment-provider.js';

const MINUTE = 60_000;

class FakeProvider {
  isUp = true;
  readonly charged: number[] = [];

  async charge(order: Order): Promise<void> {
    if (!this.isUp) throw new Error('The provider is down');
    this.charged.push(order.id);
  }
}

let provider: FakeProvider;
beforeEach(() => {
  provider = new FakeProvider();
});

const test = rabbitTest(() => ({ components, stubs: [[PaymentProvider, provider]] }));

test('an order is charged', async ({ rabbit }) => {
  await rabbit.get(Checkout).place({ id: 7, cents: 1999 });
  await rabbit.idle();
  expect(provider.charged).toEqual([7]);
});

test('orders wait out ten minutes without the provider, and none is parked', async ({ rabbit }) => {
  rabbit.allowFailures('The provider is down');
  provider.isUp = false;
  for (const id of [1, 2, 3]) await rabbit.get(Checkout).place({ id, cents: 1999 });
  await rabbit.clock.advance(10 * MINUTE);
  expect(provider.charged).toEqual([]);

  provider.isUp = true;
  await rabbit.clock.advance(MINUTE);
  expect(provider.charged.toSorted()).toEqual([1, 2, 3]);
  expect(rabbit.parked()).toEqual([]);
});
