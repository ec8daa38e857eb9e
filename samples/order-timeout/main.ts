import { once } from 'node:events';
import { RabbitApplication } from 'springhare';
import { Checkout, components, Order, PaymentCheck } from './shop.js';

const app = await RabbitApplication.run({
  components,
  properties: { 'shop.time-to-pay': 2000 },
  rabbitmq: { embedded: true },
});
const checked = [1, 2].map((id) => once(app.get(PaymentCheck), `checked ${id}`));

const checkout = app.get(Checkout);
await checkout.place(new Order(1));
await checkout.place(new Order(2));
checkout.pay(1);

await Promise.all(checked);
await app.close();
