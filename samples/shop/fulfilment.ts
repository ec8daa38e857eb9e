import {
  Database,
  EvenIfCompleted,
  RabbitHandler,
  RabbitTemplate,
  Saga,
  SagaInstance,
  SagaTimeout,
  StartsSaga,
  Value,
} from 'springhare';
import { type Item, type Order, OrderPlaced, Paid, Refund, Release, Reserve, Reserved, SoldOut } from './contracts.js';

class Progress {
  isPaid = false;
  reserved?: Item;
}

/** An order waits for both its payment and its stock. If either fails, the other is given back. */
@Saga({ queuesToDeclare: 'fulfilment', key: (order: Order) => order.orderId, state: Progress })
export class Fulfilment {
  constructor(
    private readonly db: Database,
    private readonly rabbit: RabbitTemplate,
    @Value('${shop.time-to-pay:1800000}') private readonly timeToPay: number,
  ) {}

  @StartsSaga()
  @RabbitHandler(OrderPlaced)
  async placed(item: Item, saga: SagaInstance<Progress>): Promise<void> {
    saga.startTimeout('unpaid', this.timeToPay);
    await this.rabbit.publish(Reserve, item);
  }

  @EvenIfCompleted()
  @RabbitHandler(Paid)
  async paid(order: Order, saga: SagaInstance<Progress>): Promise<void> {
    if (saga.isCompleted || saga.state.isPaid) return this.rabbit.publish(Refund, order);
    saga.state.isPaid = true;
    saga.cancelTimeout('unpaid');
    if (saga.state.reserved) await this.end(saga, 'shipped');
  }

  @EvenIfCompleted()
  @RabbitHandler(Reserved)
  async reserved(item: Item, saga: SagaInstance<Progress>): Promise<void> {
    if (saga.isCompleted) return this.rabbit.publish(Release, item);
    saga.state.reserved = item;
    if (saga.state.isPaid) await this.end(saga, 'shipped');
  }

  @EvenIfCompleted()
  @RabbitHandler(SoldOut)
  async soldOut({ orderId }: Item, saga: SagaInstance<Progress>): Promise<void> {
    if (saga.isCompleted) return;
    if (saga.state.isPaid) await this.rabbit.publish(Refund, { orderId });
    await this.end(saga, 'sold out');
  }

  @SagaTimeout()
  async unpaid(saga: SagaInstance<Progress>): Promise<void> {
    if (saga.state.reserved) await this.rabbit.publish(Release, saga.state.reserved);
    await this.end(saga, 'unpaid');
  }

  private async end(saga: SagaInstance<Progress>, status: string): Promise<void> {
    await this.db.query('update orders set status = $2 where id = $1', [saga.key, status]);
    saga.complete();
  }
}
