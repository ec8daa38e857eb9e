import { contract, type RabbitTemplate } from 'springhare';
import { z } from 'zod';

export class Order {
  id!: number;
  total!: number;

  isLarge(): boolean {
    return this.total > 100;
  }
}

export class Refund {
  orderId!: number;
}

export const Signup = z.object({ email: z.string(), plan: z.enum(['free', 'pro']).default('free') });

const route = { exchange: 'orders', routingKey: 'order' };

export const OrderPlaced = contract({
  ...route,
  name: 'OrderPlaced',
  payload: z.object({
    id: z.number(),
    at: z.string().transform((text) => new Date(text)),
    note: z.string().default(''),
  }),
});
export const OrderShipped = contract({ ...route, name: 'OrderShipped', payload: Order });
export const GetQuote = contract({
  ...route,
  name: 'GetQuote',
  payload: z.object({ sku: z.string() }),
  reply: z.object({ price: z.string().transform(Number) }),
});

export declare const rabbit: RabbitTemplate;
export declare function loadOrder(): Promise<Order>;
