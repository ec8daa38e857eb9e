import { Inject, Injectable } from '@nestjs/common';
import { RabbitHandler, RabbitListener } from 'springhare';
import { type Order, OrderPlaced } from './contracts';
import { PaymentsService } from './payments.service';

// While every charge fails, the breaker holds the orders back. Without it, each would be parked after three attempts.
@Injectable()
@RabbitListener({ queuesToDeclare: 'billing', breaker: true })
export class BillingListener {
  constructor(@Inject(PaymentsService) private readonly payments: PaymentsService) {}

  @RabbitHandler(OrderPlaced)
  bill(order: Order): Promise<void> {
    return this.payments.charge(order);
  }
}
