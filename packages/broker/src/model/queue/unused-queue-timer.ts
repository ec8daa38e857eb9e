import { Timer } from '../deadlines.js';
import type { Queue } from './queue.js';

/** Deletes a queue that has gone unused for as long as its `x-expires` says. */
export class UnusedQueueTimer {
  private timer: Timer | undefined = undefined;
  private endsAt = Infinity;

  constructor(private readonly queue: Queue) {}

  renew(): void {
    const { settings, vhost, deleted } = this.queue;
    this.endsAt = Infinity;
    if (settings.expires === Infinity || deleted) return;
    this.endsAt = vhost.model.clock.now() + settings.expires;
    this.timer ??= new Timer(vhost.model.deadlines, (reached) => this.check(reached));
    this.timer.fireBy(this.endsAt);
  }

  end(): void {
    this.timer?.cancel();
  }

  private check(reached: number): void {
    if (this.queue.consumers.count > 0) return;
    if (this.endsAt <= reached) this.queue.vhost.deleteQueue(this.queue);
    else this.timer?.fireBy(this.endsAt);
  }
}
