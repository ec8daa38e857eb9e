import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { ChargeRequested, chargesFor, components, PaymentProvider } from './payments.js';

const test = rabbitTest({ components });
const MINUTE = 60_000;

test('two minutes without the provider delay the charges, and do no more', async ({ rabbit }) => {
  const provider = rabbit.get(PaymentProvider);
  const charges = chargesFor(300, 20);
  rabbit.allowFailures('The payment provider is down');

  provider.isUp = false;
  for (const charge of charges) await rabbit.template.publish(ChargeRequested, charge);
  await rabbit.clock.advance(2 * MINUTE);
  expect(provider.refusals).toBeLessThan(50);

  provider.isUp = true;
  await rabbit.clock.advance(MINUTE / 2);
  const byCustomer = (list) => list.toSorted((a, b) => a.customer.localeCompare(b.customer));
  expect(byCustomer(provider.charged)).toEqual(byCustomer(charges));
  expect(rabbit.parked()).toEqual([]);
});
