import { contract } from 'springhare';
import { rabbitTest } from 'springhare/testing/vitest';
import { expect } from 'vitest';
import { z } from 'zod';
import { Catalogue, PriceChanged } from './prices.js';

const OldPriceChanged = contract({
  name: 'PriceChanged',
  exchange: 'prices',
  routingKey: 'price.changed',
  payload: z.object({ sku: z.string(), euros: z.number() }),
});

const test = rabbitTest({ components: [Catalogue] });

test('a price in euros arrives in cents', async ({ rabbit }) => {
  await rabbit.template.publish(OldPriceChanged, { sku: 'chair', euros: 19.99 });

  const { payload } = await rabbit.expectHandled(PriceChanged);
  expect(payload).toEqual({ sku: 'chair', cents: 1999 });
});
