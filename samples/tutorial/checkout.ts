import { Autowired, Component, RabbitTemplate } from 'springhare';
import { type Order, OrderPlaced } from './contracts.js';

@Component()
export class Checkout {
  // tsc records the type by itself. Naming it lets the code run under tsx and esbuild too.
  constructor(@Autowired(RabbitTemplate) private readonly rabbit: RabbitTemplate) {}

  place(order: Order): Promise<void> {
    return this.rabbit.publish(OrderPlaced, order);
  }
}
