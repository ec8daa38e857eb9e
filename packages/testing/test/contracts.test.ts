import { contract, RabbitHandler, RabbitListener } from 'springhare';
import { RabbitTest } from 'springhare/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';

const route = { exchange: 'orders', payload: z.object({ id: z.coerce.number() }) };
const Placed = contract({ ...route, name: 'Placed', routingKey: 'placed' });
const Paid = contract({ ...route, name: 'Paid', routingKey: 'paid' });

@RabbitListener({ queuesToDeclare: 'billing', retry: { maxAttempts: 1 } })
class Billing {
  @RabbitHandler(Placed) placed(_order: { id: number }) {}
  @RabbitHandler(Paid) paid(_order: { id: number }) {
    throw new Error('no');
  }
}

test('expectations take a contract, alone or among criteria', async () => {
  await using rabbit = await RabbitTest.start({ components: [Billing] });
  void rabbit.template.publish(Placed, { id: '1' });
  await rabbit.idle();
  expect(rabbit.sent(Placed)).toMatchObject([{ payload: { id: '1' }, state: 'routed' }]);
  expect((await rabbit.expectHandled(Placed)).payload).toEqual({ id: 1 });
  await expect(rabbit.expectSent({ contract: Paid, timeout: 1 })).rejects.toThrow('Expected Paid to be sent');

  await rabbit.template.convertAndSend('orders', 'placed', { id: 2 });
  await rabbit.template.publish(Paid, { id: 3 });
  await rabbit.expectHandled({ contract: Placed, times: 2 });
  expect((await rabbit.expectFailure(Paid)).payload).toEqual({ id: 3 });
  await rabbit.expectParked({ contract: Paid, where: ({ id }) => id === 3 });
  expect(rabbit.parked(Placed)).toEqual([]);
});
