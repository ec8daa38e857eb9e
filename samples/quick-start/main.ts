import { Component, RabbitApplication, RabbitHandler, RabbitListener, RabbitTemplate, Type } from 'springhare';

class Order {
  id = 1;
  @Type(() => Date) placedAt = new Date();
}

@Component()
class Checkout {
  constructor(private readonly rabbit: RabbitTemplate) {}

  place(order: Order): Promise<void> {
    return this.rabbit.convertAndSend('orders', 'placed', order, { delay: 1000 });
  }
}

@RabbitListener({ bindings: { queue: 'orders.unpaid', exchange: { name: 'orders', delayed: true }, key: 'placed' } })
class PaymentCheck {
  @RabbitHandler()
  check(order: Order): void {
    console.log(`Order ${order.id} is still unpaid after ${Date.now() - order.placedAt.getTime()} ms`);
    void app.close();
  }
}

const app = await RabbitApplication.run({
  components: [Checkout, PaymentCheck],
  rabbitmq: { embedded: true }, // RABBITMQ_URL, if it is set, takes its place
});
await app.get(Checkout).place(new Order());
