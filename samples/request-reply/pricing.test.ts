import { RemoteError } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { Inquiry, Pricing, Quote } from './pricing.js';

const test = rabbitTest({ components: [Pricing] });

test('an inquiry is answered with a quote', async ({ rabbit }) => {
  const quote = await rabbit.template.convertSendAndReceive('', 'pricing', new Inquiry('lettuce', 2), { type: Quote });

  expect(quote.format()).toBe('€2.40');
});

test('a failure reaches the caller, and is not parked', async ({ rabbit }) => {
  const reply = rabbit.template.convertSendAndReceive('pricing', new Inquiry('caviar', 1));

  await expect(reply).rejects.toBeInstanceOf(RemoteError);
  await rabbit.expectFailure('We do not sell caviar');
  await rabbit.expectParked({ times: 0 });
});
