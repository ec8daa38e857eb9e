import { Database, PostConstruct, RabbitHandler, RabbitListener } from 'springhare';
import { type Order, OrderPlaced } from './contracts.js';

@RabbitListener({ queuesToDeclare: 'ledger', inbox: { key: (order: Order) => order.id } })
export class Ledger {
  constructor(private readonly db: Database) {}

  @PostConstruct() // runs once, before any message is handled
  async createTable(): Promise<void> {
    await this.db.query('create table if not exists charges (order_id integer, cents integer)');
  }

  @RabbitHandler(OrderPlaced)
  async book(order: Order): Promise<void> {
    await this.db.query('insert into charges values ($1, $2)', [order.id, order.cents]);
    console.log(`Booked order ${order.id}`);
  }
}
