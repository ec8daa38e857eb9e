import { contract } from 'springhare';

export class Order {
  constructor(readonly id: number = 0) {}
}

export const OrderPlaced = contract({ name: 'OrderPlaced', exchange: 'orders', routingKey: 'placed', payload: Order });
export const PaymentDue = contract({ name: 'PaymentDue', exchange: 'orders', routingKey: 'due', payload: Order });
