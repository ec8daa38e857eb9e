import { Injectable } from '@nestjs/common';
import { RabbitTemplate } from 'springhare';
import { type Order, OrderPlaced, PaymentDue } from './orders.js';

export const TIME_TO_PAY = 30 * 60_000;

@Injectable()
export class Checkout {
  constructor(private readonly rabbit: RabbitTemplate) {}

  place(order: Order, tenant: string): Promise<void> {
    return this.rabbit.publish(OrderPlaced, order, { headers: { tenant } });
  }

  remindLater(order: Order): Promise<void> {
    return this.rabbit.publish(PaymentDue, order, { delay: TIME_TO_PAY });
  }
}
