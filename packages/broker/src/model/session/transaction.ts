import type { Exchange } from '../exchange.js';
import type { Message } from '../message.js';
import type { Destination } from '../routing.js';
import type { Delivery } from './unacked.js';

export type Outcome = 'ack' | 'requeue' | 'reject';

/** As in RabbitMQ, it is routed when it is published, and enqueued at the commit. */
export interface HeldPublish {
  readonly exchange: Exchange;
  readonly message: Message;
  readonly destinations: readonly Destination[];
  readonly mandatory: boolean;
}

/** What a transactional channel has done since its last commit. */
export class Transaction {
  readonly publishes: HeldPublish[] = [];
  readonly settlements: { readonly deliveries: Delivery[]; readonly outcome: Outcome }[] = [];
}
