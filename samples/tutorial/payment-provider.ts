import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { Component, Value } from 'springhare';
import type { Order } from './contracts.js';

@Component()
export class PaymentProvider {
  private readonly seenKeys = new Set<string>(); // a real provider keeps these on its side

  constructor(@Value('${payments.currency}', String) private readonly currency: string) {}

  async charge(order: Order, signal?: AbortSignal): Promise<void> {
    const key = `order-${order.id}`;
    // The rest stands for fetch(url, { method: 'POST', headers: { 'Idempotency-Key': key }, body, signal }).
    await setTimeout(50, undefined, { signal });
    if (existsSync('provider-down')) throw new Error('The provider is down');
    if (this.seenKeys.has(key)) return;
    this.seenKeys.add(key);
    console.log(`Charged ${(order.cents / 100).toFixed(2)} ${this.currency} for order ${order.id}`);
  }
}
