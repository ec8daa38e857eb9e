import { onAbort } from '../../support/async.js';
import type { Delivery } from '../delivery.js';

/** `probe`: it is tried while the breaker is open. `go`: it goes on as usual. `left`: the listener has given it up. */
export type Summons = 'probe' | 'go' | 'left';

export interface Waiter {
  /** For a batch, its first message stands for it. */
  readonly delivery: Delivery;
  readonly deliveries: readonly Delivery[];
  /** Its place among the others, which it keeps when it comes in again. */
  readonly place: number;
  summon(summons: Summons): void;
}

const lastCallOf = ({ delivery }: Waiter): number => delivery.trouble?.failing?.lastCall ?? 0;

/** The messages that wait for the breaker. */
export class WaitingRoom {
  private readonly waiters = new Set<Waiter>();

  get size(): number {
    return this.waiters.size;
  }

  get inOrder(): Waiter[] {
    return [...this.waiters].sort((a, b) => a.place - b.place);
  }

  enter(deliveries: readonly Delivery[], place: number): { waiter: Waiter; summoned: Promise<Summons> } {
    const delivery = deliveries[0] as Delivery;
    let waiter!: Waiter;
    const summoned = new Promise<Summons>((resolve) => {
      const summon = (summons: Summons): void => {
        this.waiters.delete(waiter);
        detach();
        resolve(summons);
      };
      const detach = onAbort(delivery.lifetime.endingSignal, () => summon('left'));
      waiter = { delivery, deliveries, place, summon };
      this.waiters.add(waiter);
    });
    return { waiter, summoned };
  }

  /** The newest that has not been tried, which is the likeliest to lie beyond a run of bad messages. */
  get untried(): Waiter | undefined {
    return this.inOrder.findLast((waiter) => lastCallOf(waiter) === 0);
  }

  /** Of all but the first, the one that was tried longest ago. */
  get stalest(): Waiter | undefined {
    return this.inOrder.slice(1).sort((a, b) => lastCallOf(a) - lastCallOf(b))[0];
  }
}
