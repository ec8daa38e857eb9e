import { contract, type PayloadOf, RabbitHandler, RabbitListener } from 'springhare';
import { z } from 'zod';

export const PriceChanged = contract({
  name: 'PriceChanged',
  exchange: 'prices',
  routingKey: 'price.changed',
  payload: z.object({ sku: z.string(), cents: z.number().int() }),
  version: 2,
  // Version 1 was { sku, euros }.
  upgrade: (old) => ({ sku: old.sku, cents: Math.round(old.euros * 100) }),
});

@RabbitListener({ queuesToDeclare: 'catalogue' })
export class Catalogue {
  @RabbitHandler(PriceChanged)
  update({ sku, cents }: PayloadOf<typeof PriceChanged>): void {
    console.log(`A ${sku} now costs ${cents} cents`);
  }
}
