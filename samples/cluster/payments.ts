import { EventEmitter } from 'node:events';
import { Bean, Component, Configuration, Queue, RabbitListener } from 'springhare';

export class Payment {
  constructor(readonly id: number) {}
}

@Configuration()
export class PaymentTopology {
  /** A send is confirmed once two of its three replicas have it on disk. */
  @Bean() payments(): Queue {
    return new Queue('payments', { quorum: true });
  }
}

@Component()
export class Ledger extends EventEmitter {
  readonly booked = new Set<number>();

  /** A message may come twice when a node fails, so booking it again changes nothing. */
  @RabbitListener({ queues: ['payments'] })
  book({ id }: Payment): void {
    if (this.booked.has(id)) return;
    this.booked.add(id);
    this.emit('booked', id);
  }
}
