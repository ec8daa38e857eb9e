import type { BatchOptions } from '../../options/types.js';
import type { Clock } from '../../support/time.js';
import type { Delivery } from '../delivery.js';
import type { JobSource } from './backlog.js';

/** Gathers messages until there are enough, or until the first has waited long enough. */
export class Batcher implements JobSource {
  private collected: Delivery[] = [];
  /** One that must be handled alone, and whose turn comes after `collected`. */
  private loner: Delivery | undefined;
  private isDue = false;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly source: JobSource,
    private readonly limits: Required<BatchOptions>,
    private readonly clock: Clock,
    private readonly onDue: () => void,
  ) {}

  take(): readonly Delivery[] | undefined {
    while (!this.loner && this.collected.length < this.limits.size) {
      const [next] = this.source.take() ?? [];
      if (!next) break;
      if (next.trouble?.suspect || next.trouble?.unbatched) this.loner = next;
      else this.collected.push(next);
    }
    const [first] = this.collected;
    if (!first && !this.loner) return undefined;
    if (this.loner || this.isDue || this.collected.length >= this.limits.size || first?.lifetime.isEnding) {
      const batch = this.release().filter((delivery) => !delivery.abandoned);
      return batch.length > 0 ? batch : this.take();
    }
    this.cancelTimer ??= this.clock.schedule(this.limits.timeout, () => {
      this.isDue = true;
      this.onDue();
    });
    return undefined;
  }

  private release(): Delivery[] {
    const { collected, loner } = this;
    this.collected = [];
    this.isDue = false;
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (collected.length > 0) return collected;
    this.loner = undefined;
    return [loner as Delivery];
  }
}
