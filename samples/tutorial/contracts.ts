import { contract, type PayloadOf } from 'springhare';
import { z } from 'zod';

export const OrderPlaced = contract({
  name: 'OrderPlaced',
  exchange: 'orders',
  routingKey: 'order.placed',
  payload: z.object({ id: z.number().int(), cents: z.number().int().positive() }),
});

export type Order = PayloadOf<typeof OrderPlaced>;
