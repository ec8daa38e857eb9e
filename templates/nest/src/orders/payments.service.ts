import { Injectable, Logger } from '@nestjs/common';
import type { Order } from './contracts';

/** Stands for a remote service. A message may arrive twice, so give a real one the order's id as its idempotency key. */
@Injectable()
export class PaymentsService {
  private readonly logger = new Logger(PaymentsService.name);

  async charge(order: Order): Promise<void> {
    this.logger.log(`Charged ${(order.cents / 100).toFixed(2)} EUR for order ${order.id}`);
  }
}
