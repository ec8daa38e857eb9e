import { RabbitHandler, RabbitListener } from 'springhare';
import { type Order, OrderPlaced } from './contracts.js';

@RabbitListener({ queuesToDeclare: 'warehouse' })
export class Warehouse {
  @RabbitHandler(OrderPlaced)
  pack(order: Order): void {
    if (order.cents > 100_000) throw new Error(`Order ${order.id} is too valuable to send by post`);
    console.log(`Packed order ${order.id}`);
  }
}
