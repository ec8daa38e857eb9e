import { Autowired, RabbitHandler, RabbitListener, Signal } from 'springhare';
import { type Order, OrderPlaced } from './contracts.js';
import { PaymentProvider } from './payment-provider.js';

@RabbitListener({
  queuesToDeclare: 'billing',
  breaker: true,
  timeout: 10_000,
  concurrency: 10,
  rateLimit: { max: 40, per: 1000 },
})
export class Billing {
  constructor(@Autowired(PaymentProvider) private readonly provider: PaymentProvider) {}

  @RabbitHandler(OrderPlaced)
  bill(order: Order, @Signal() signal: AbortSignal): Promise<void> {
    return this.provider.charge(order, signal);
  }
}
