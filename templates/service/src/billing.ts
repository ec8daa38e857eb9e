import { Autowired, RabbitHandler, RabbitListener } from 'springhare';
import { type Order, OrderPlaced } from './contracts.js';
import { PaymentProvider } from './payment-provider.js';

// While every charge fails, the breaker holds the orders back. Without it, each would be parked after three attempts.
@RabbitListener({ queuesToDeclare: 'billing', breaker: true })
export class Billing {
  constructor(@Autowired(PaymentProvider) private readonly provider: PaymentProvider) {}

  @RabbitHandler(OrderPlaced)
  bill(order: Order): Promise<void> {
    return this.provider.charge(order);
  }
}
