import { Component, RabbitListener } from 'springhare';

export class Inquiry {
  constructor(
    readonly product: string,
    readonly quantity: number,
  ) {}
}

export class Quote {
  constructor(readonly cents: number) {}

  format(): string {
    return `€${(this.cents / 100).toFixed(2)}`;
  }
}

const CENTS_APIECE = new Map([
  ['carrot', 25],
  ['lettuce', 120],
]);

@Component()
export class Pricing {
  /** What it returns is the reply. What it throws reaches the caller as a `RemoteError`. */
  @RabbitListener({ queuesToDeclare: 'pricing' })
  quote({ product, quantity }: Inquiry): Quote {
    const cents = CENTS_APIECE.get(product);
    if (cents === undefined) throw new Error(`We do not sell ${product}`);
    return new Quote(cents * quantity);
  }
}
