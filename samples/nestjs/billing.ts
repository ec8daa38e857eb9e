import { Injectable, Logger, UseGuards } from '@nestjs/common';
import { RabbitHandler, RabbitListener } from 'springhare';
import { Checkout } from './checkout.js';
import { Order, OrderPlaced, PaymentDue } from './orders.js';
import { TenantGuard } from './tenant.guard.js';

@Injectable()
@RabbitListener({ queuesToDeclare: 'billing' })
export class Billing {
  private readonly logger = new Logger(Billing.name);

  constructor(private readonly checkout: Checkout) {}

  @UseGuards(TenantGuard)
  @RabbitHandler(OrderPlaced)
  async bill(order: Order): Promise<void> {
    await this.checkout.remindLater(order);
    this.logger.log(`Order ${order.id} is billed`);
  }

  @RabbitHandler(PaymentDue)
  remind(order: Order): void {
    this.logger.log(`Order ${order.id} is due`);
  }
}
