import { Component, Value } from 'springhare';
import type { Order } from './contracts.js';

/** Stands for a remote service. A message may arrive twice, so give a real one the order's id as its idempotency key. */
@Component()
export class PaymentProvider {
  constructor(@Value('${payments.currency}', String) private readonly currency: string) {}

  async charge(order: Order): Promise<void> {
    console.log(`Charged ${(order.cents / 100).toFixed(2)} ${this.currency} for order ${order.id}`);
  }
}
