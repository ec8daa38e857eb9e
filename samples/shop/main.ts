import { setTimeout as sleep } from 'node:timers/promises';
import { Database, RabbitApplication } from 'springhare';
import { Checkout, components, Payments } from './shop.js';

const app = await RabbitApplication.run({
  components,
  rabbitmq: { embedded: true },
  database: { embedded: true },
  // Half an hour is long to watch. The tests wait for all of it, on their clock.
  properties: { 'shop.time-to-pay': 2000 },
  // So that a DATABASE_URL of yours is left alone.
  settings: false,
});
const [checkout, payments] = [app.get(Checkout), app.get(Payments)];
await app.get(Database).query("insert into stock values ('chair', 2), ('table', 0)");

const orders = {
  'A chair that is paid for': await checkout.place('chair'),
  'A table that is paid for': await checkout.place('table'),
  'A chair that is not paid for': await checkout.place('chair'),
};
await payments.pay(orders['A chair that is paid for']);
await payments.pay(orders['A table that is paid for']);

for (const [what, orderId] of Object.entries(orders)) {
  while ((await checkout.statusOf(orderId)) === 'open') await sleep(50);
  console.log(`${what}: ${await checkout.statusOf(orderId)}`);
}

await app.close();
