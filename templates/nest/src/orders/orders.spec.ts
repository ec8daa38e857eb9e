import type { INestApplication } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { RabbitTest } from 'springhare/testing';
import { AppModule } from '../app.module';
import type { Order } from './contracts';
import { PaymentsService } from './payments.service';

const MINUTE = 60_000;

class FakePayments {
  isUp = true;
  readonly charged: number[] = [];

  async charge(order: Order): Promise<void> {
    if (!this.isUp) throw new Error('The provider is down');
    this.charged.push(order.id);
  }
}

describe('orders', () => {
  let payments: FakePayments;
  let rabbit: RabbitTest<INestApplication>;

  beforeEach(async () => {
    payments = new FakePayments();
    rabbit = await RabbitTest.start({
      nest: Test.createTestingModule({ imports: [AppModule] })
        .overrideProvider(PaymentsService)
        .useValue(payments),
      createNestApp: (module) => module.createNestApplication(),
    });
    await rabbit.nest.listen(0, '127.0.0.1');
  });

  afterEach(() => rabbit.close());

  async function place(order: Order): Promise<number> {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(order) };
    return (await fetch(`${await rabbit.nest.getUrl()}/orders`, request)).status;
  }

  it('charges an order', async () => {
    expect(await place({ id: 7, cents: 1999 })).toBe(202);
    await rabbit.idle();
    expect(payments.charged).toEqual([7]);
  });

  it('refuses an order that breaks the contract', async () => {
    expect(await place({ id: 7, cents: -1 })).toBe(400);
  });

  it('waits out ten minutes without the provider, and parks nothing', async () => {
    rabbit.allowFailures('The provider is down');
    payments.isUp = false;
    for (const id of [1, 2, 3]) await place({ id, cents: 1999 });
    await rabbit.clock.advance(10 * MINUTE);
    expect(payments.charged).toEqual([]);

    payments.isUp = true;
    await rabbit.clock.advance(MINUTE);
    expect(payments.charged.toSorted()).toEqual([1, 2, 3]);
    expect(rabbit.parked()).toEqual([]);
  });
});
