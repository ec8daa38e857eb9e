import { runInNewContext } from 'node:vm';
import { RabbitHandler, RabbitListener, RabbitTemplate } from 'springhare';
import { expect, it } from 'vitest';
import { run } from './support.js';

class Order {
  id = 1;
}

/** Decorated by hand, so that no types are recorded, as under tsx. */
function listenerOf(take: (...values: any[]) => void, type?: any) {
  class Listener {}
  Object.defineProperty(Listener.prototype, 'take', { value: take });
  RabbitHandler(type)(Listener.prototype, 'take', { value: take });
  RabbitListener({ queuesToDeclare: 'orders' })(Listener);
  return Listener;
}

it('gives the payload to a parameter with a default, and to a rest parameter', async () => {
  const taken = [];
  for (const take of [(order = new Order()) => void taken.push(order.id), (...all) => void taken.push(all[0].id)]) {
    await expect(run([listenerOf(take)])).rejects.toThrow('does not say which payload');
    const app = await run([listenerOf(take, Order)]);
    await app.get(RabbitTemplate).convertAndSend('orders', { id: 2 });
  }
  await expect.poll(() => taken).toEqual([2, 2]);
});

it('sends a date of another realm as a date', async () => {
  const taken = [];
  const app = await run([listenerOf((date) => void taken.push(date), Date)]);
  await app.get(RabbitTemplate).convertAndSend('orders', runInNewContext('new Date(5)'));
  await expect.poll(() => taken).toEqual([new Date(5)]);
});
