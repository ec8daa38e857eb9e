import { EventEmitter } from 'node:events';
import {
  Bean,
  Binding,
  BindingBuilder,
  Component,
  Configuration,
  DirectExchange,
  Queue,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  Value,
} from 'springhare';

export class Order {
  constructor(readonly id: number) {}
}

@Configuration()
export class OrderTopology {
  @Bean()
  exchange(): DirectExchange {
    return new DirectExchange('shop', { delayed: true });
  }

  @Bean()
  due(): Queue {
    return new Queue('shop.due');
  }

  @Bean()
  binding(): Binding {
    return BindingBuilder.bind(this.due()).to(this.exchange()).with('placed');
  }
}

/** Stands for the shop's database. */
@Component()
export class OrderBook extends Map<number, 'unpaid' | 'paid' | 'closed'> {}

@Component()
export class Checkout {
  constructor(
    private readonly rabbit: RabbitTemplate,
    private readonly book: OrderBook,
    @Value('${shop.time-to-pay:1800000}') private readonly timeToPay: number,
  ) {}

  async place(order: Order): Promise<void> {
    this.book.set(order.id, 'unpaid');
    await this.rabbit.convertAndSend('shop', 'placed', order, (message) => {
      message.properties.setHeader('x-delay', this.timeToPay);
      return message;
    });
    console.log(`Order ${order.id} is placed, with ${this.timeToPay / 1000} s to pay`);
  }

  pay(id: number): void {
    this.book.set(id, 'paid');
    console.log(`Order ${id} is paid`);
  }
}

@RabbitListener({ queues: ['shop.due'] })
export class PaymentCheck extends EventEmitter {
  constructor(private readonly book: OrderBook) {
    super();
  }

  @RabbitHandler()
  check({ id }: Order): void {
    if (this.book.get(id) === 'unpaid') this.book.set(id, 'closed');
    console.log(`Time is up for order ${id}: it is ${this.book.get(id)}`);
    this.emit(`checked ${id}`);
  }
}

export const components = [OrderTopology, OrderBook, Checkout, PaymentCheck];
