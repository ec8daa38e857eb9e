import type { BatchOptions } from '../../options/types.js';
import { Fifo } from '../../support/fifo.js';
import type { Clock } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { JobSource } from './backlog.js';

/** Gathers messages until there are enough, or until the first has waited long enough. */
export class Batcher implements JobSource {
  private collected: Delivery[] = [];
  /** Those that must be handled alone, and whose turns come after `collected`. */
  private readonly loners = new Fifo<Delivery>();
  private isDue = false;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly source: JobSource,
    private readonly limits: Required<BatchOptions>,
    private readonly clock: Clock,
    private readonly onDue: () => void,
  ) {}

  take(): readonly Delivery[] | undefined {
    while (this.loners.peek()?.abandoned) this.loners.shift();
    while (this.loners.length === 0 && this.collected.length < this.limits.size) {
      const [next] = this.source.take() ?? [];
      if (!next) break;
      if (next.goesAlone) this.loners.push(next);
      else this.collected.push(next);
    }
    const [first] = this.collected;
    const hasLoner = this.loners.length > 0;
    if (!first && !hasLoner) return undefined;
    if (hasLoner || this.isDue || this.collected.length >= this.limits.size || first?.lifetime.isEnding) {
      const batch = this.release().filter((delivery) => !delivery.abandoned);
      return batch.length > 0 ? batch : this.take();
    }
    this.cancelTimer ??= this.clock.schedule(this.limits.timeout, () => {
      this.isDue = true;
      this.onDue();
    });
    return undefined;
  }

  /** Gives each of these another turn, alone. */
  readonly putBack = (deliveries: readonly Delivery[]): void => this.loners.prepend(deliveries);

  private release(): Delivery[] {
    const { collected } = this;
    this.collected = [];
    this.isDue = false;
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    return collected.length > 0 ? collected : [this.loners.shift() as Delivery];
  }
}
