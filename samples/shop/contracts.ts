import { contract } from 'springhare';
import { z } from 'zod';

const order = z.object({ orderId: z.number() });
const item = order.extend({ sku: z.string() });

const exchange = 'shop';
export const OrderPlaced = contract({ name: 'OrderPlaced', exchange, routingKey: 'order.placed', payload: item });
export const Paid = contract({ name: 'Paid', exchange, routingKey: 'payment.received', payload: order });
export const Refund = contract({ name: 'Refund', exchange, routingKey: 'payment.refund', payload: order });
export const Reserve = contract({ name: 'Reserve', exchange, routingKey: 'stock.reserve', payload: item });
export const Reserved = contract({ name: 'Reserved', exchange, routingKey: 'stock.reserved', payload: item });
export const SoldOut = contract({ name: 'SoldOut', exchange, routingKey: 'stock.sold-out', payload: item });
export const Release = contract({ name: 'Release', exchange, routingKey: 'stock.release', payload: item });

export type Order = z.infer<typeof order>;
export type Item = z.infer<typeof item>;
