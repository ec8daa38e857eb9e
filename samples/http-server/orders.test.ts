import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { RabbitTest } from 'springhare/testing';
import { expect, onTestFinished, test } from 'vitest';
import { OrderApi, Warehouse } from './orders.js';

test('an order that is put over HTTP gets packed', async () => {
  await using rabbit = await RabbitTest.start({ components: [OrderApi, Warehouse] });
  const { server } = rabbit.get(OrderApi);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  expect(await (await fetch(`${base}/health`)).json()).toMatchObject({ status: 'UP' });
  expect((await fetch(`${base}/orders/7`, { method: 'PUT' })).status).toBe(202);
  await rabbit.idle();
  expect(await (await fetch(`${base}/orders/7`)).json()).toEqual({ id: '7', packed: true });
});
