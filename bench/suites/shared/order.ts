import 'reflect-metadata';
import { Type } from 'class-transformer';

export class OrderLine {
  sku!: string;
  quantity!: number;
  price!: number;
}

export class Order {
  id!: number;
  customer!: string;
  @Type(() => Date) placedAt!: Date;
  @Type(() => OrderLine) lines!: OrderLine[];
}

/** With three lines it is about 220 bytes of JSON, and each line more adds about 45. */
export function createOrder(id: number, lineCount: number = 3): Order {
  const order = new Order();
  order.id = id;
  order.customer = `customer-${id % 997}`;
  order.placedAt = new Date(1_800_000_000_000 + id);
  order.lines = [];
  for (let index = 0; index < lineCount; index++) {
    const line = new OrderLine();
    line.sku = `SKU-${(id + index) % 9973}`;
    line.quantity = (index % 9) + 1;
    line.price = 19.99;
    order.lines.push(line);
  }
  return order;
}

export function expectInstance(order: Order): void {
  if (!(order instanceof Order && order.placedAt instanceof Date && order.lines[2] instanceof OrderLine)) {
    throw new Error('The handler did not get an Order.');
  }
}
