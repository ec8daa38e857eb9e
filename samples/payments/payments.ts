import { Component, contract, type PayloadOf, RabbitHandler, RabbitListener } from 'springhare';
import { z } from 'zod';

export const ChargeRequested = contract({
  name: 'ChargeRequested',
  exchange: 'payments',
  routingKey: 'charge.requested',
  payload: z.object({ id: z.number(), customer: z.string(), cents: z.number() }),
});

export type Charge = PayloadOf<typeof ChargeRequested>;

/** Stands in for another company's service. */
@Component()
export class PaymentProvider {
  isUp = true;
  refusals = 0;
  readonly charged: Charge[] = [];

  async charge(charge: Charge): Promise<void> {
    if (!this.isUp) {
      this.refusals++;
      throw new Error('The payment provider is down');
    }
    this.charged.push(charge);
  }
}

@RabbitListener({
  queuesToDeclare: 'charges',
  concurrency: 10,
  orderBy: (charge: Charge) => charge.customer,
  breaker: true,
  timeout: 10_000,
})
export class Charges {
  constructor(private readonly provider: PaymentProvider) {}

  @RabbitHandler(ChargeRequested)
  charge(charge: Charge): Promise<void> {
    return this.provider.charge(charge);
  }
}

export const components = [PaymentProvider, Charges];

export function chargesFor(count: number, customers: number): Charge[] {
  return Array.from({ length: count }, (_, id) => ({ id, customer: `customer-${id % customers}`, cents: 100 + id }));
}
