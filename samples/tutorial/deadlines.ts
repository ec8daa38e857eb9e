import { contract, type PayloadOf, RabbitHandler, RabbitListener, RabbitTemplate, Value } from 'springhare';
import { z } from 'zod';
import { type Order, OrderPlaced } from './contracts.js';

const payload = z.object({ id: z.number().int() });
export const OrderPaid = contract({ name: 'OrderPaid', exchange: 'orders', routingKey: 'order.paid', payload });
export const PaymentDue = contract({ name: 'PaymentDue', exchange: 'orders', routingKey: 'order.due', payload });

@RabbitListener({ queuesToDeclare: 'deadlines' })
export class Deadlines {
  /** Stands for a table in your database. */
  readonly status = new Map<number, 'paid' | 'cancelled'>();

  constructor(
    private readonly rabbit: RabbitTemplate,
    @Value('${orders.time-to-pay:1800000}') private readonly timeToPay: number,
  ) {}

  @RabbitHandler(OrderPlaced)
  placed({ id }: Order): Promise<void> {
    return this.rabbit.publish(PaymentDue, { id }, { delay: this.timeToPay });
  }

  @RabbitHandler(OrderPaid)
  paid({ id }: PayloadOf<typeof OrderPaid>): void {
    if (this.status.get(id) === 'cancelled') console.log(`Order ${id} was paid too late, and needs a refund`);
    else this.status.set(id, 'paid');
  }

  @RabbitHandler(PaymentDue)
  due({ id }: PayloadOf<typeof PaymentDue>): void {
    if (this.status.has(id)) return;
    this.status.set(id, 'cancelled');
    console.log(`Cancelled order ${id}`);
  }
}
