import { expect, onTestFinished, test, vi } from 'vitest';
import { PaymentProvider } from './payment-provider.js';

test('the provider charges an order once', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const provider = new PaymentProvider('EUR');
  await provider.charge({ id: 7, cents: 1999 });
  await provider.charge({ id: 7, cents: 1999 });
  expect(log.mock.calls).toEqual([['Charged 19.99 EUR for order 7']]);
});
