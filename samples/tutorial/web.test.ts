import { Test } from '@nestjs/testing';
import { RabbitTest } from 'springhare/testing';
import { onTestFinished, test } from 'vitest';
import { OrderPlaced } from './contracts.js';
import { OrdersController, WebModule } from './web.module.js';

test('an order gets a receipt', async () => {
  const rabbit = await RabbitTest.start({ nest: Test.createTestingModule({ imports: [WebModule] }) });
  onTestFinished(() => rabbit.close());

  await rabbit.get(OrdersController).place(7);
  await rabbit.expectHandled({ contract: OrderPlaced, queue: 'receipts', times: 1 });
});
