import {
  Component,
  Database,
  PostConstruct,
  RabbitHandler,
  RabbitListener,
  RabbitTemplate,
  Scheduled,
  Transactional,
} from 'springhare';
import { type Item, type Order, OrderPlaced, Paid, Refund, Release, Reserve, Reserved, SoldOut } from './contracts.js';
import { Fulfilment } from './fulfilment.js';

@Component()
export class Checkout {
  constructor(
    private readonly db: Database,
    private readonly rabbit: RabbitTemplate,
  ) {}

  @PostConstruct()
  async createTables(): Promise<void> {
    await this.db.query(`
      create table if not exists orders (id serial primary key, status text not null default 'open');
      create table if not exists payments (order_id integer not null, amount integer not null);
      create table if not exists stock (sku text primary key, count integer not null)`);
  }

  @Transactional()
  async place(sku: string): Promise<number> {
    const { rows } = await this.db.query('insert into orders default values returning id');
    const orderId: number = rows[0]?.id;
    await this.rabbit.publish(OrderPlaced, { orderId, sku });
    return orderId;
  }

  async statusOf(orderId: number): Promise<string> {
    const { rows } = await this.db.query('select status from orders where id = $1', [orderId]);
    return rows[0]?.status;
  }
}

@RabbitListener({ queuesToDeclare: 'refunds', inbox: true })
export class Payments {
  constructor(
    private readonly db: Database,
    private readonly rabbit: RabbitTemplate,
  ) {}

  @Transactional()
  async pay(orderId: number): Promise<void> {
    await this.db.query('insert into payments values ($1, 1)', [orderId]);
    await this.rabbit.publish(Paid, { orderId });
  }

  @RabbitHandler(Refund)
  async refund({ orderId }: Order): Promise<void> {
    await this.db.query('insert into payments values ($1, -1)', [orderId]);
  }
}

@RabbitListener({ queuesToDeclare: 'warehouse', inbox: true })
export class Warehouse {
  constructor(
    private readonly db: Database,
    private readonly rabbit: RabbitTemplate,
  ) {}

  @RabbitHandler(Reserve)
  async reserve(item: Item): Promise<void> {
    const taken = await this.db.query('update stock set count = count - 1 where sku = $1 and count > 0', [item.sku]);
    await this.rabbit.publish(taken.rowCount > 0 ? Reserved : SoldOut, item);
  }

  @RabbitHandler(Release)
  async release({ sku }: Item): Promise<void> {
    await this.db.query('update stock set count = count + 1 where sku = $1', [sku]);
  }

  @Scheduled({ cron: '0 0 2 * * *', zone: 'Europe/Berlin' })
  async restock(): Promise<void> {
    await this.db.query('update stock set count = greatest(count, 10)');
  }
}

export const components = [Checkout, Payments, Warehouse, Fulfilment];
