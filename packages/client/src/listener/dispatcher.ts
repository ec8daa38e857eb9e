import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ListenerSettings } from '../options/types.js';
import type { Activity } from '../support/activity.js';
import { Fifo } from '../support/fifo.js';
import type { Clock } from '../support/time.js';
import type { Delivery } from './delivery.js';
import type { Pipeline } from './pipeline.js';

/** Handlers that never wait would otherwise keep acks, heartbeats and timers from their turn. */
const TIME_SLICE = 10;

/** Hands deliveries to the pipeline in their order, no more than `concurrency` at once, singly or in batches. */
export class Dispatcher {
  private readonly arrived = new Fifo<Delivery>();
  private workers = 0;
  /** Nothing may overtake a message while it is unpacked. */
  private unpacking = false;
  private sliceEnd = 0;
  private collected: Delivery[] = [];
  private batchIsDue = false;
  private cancelBatchTimer: (() => void) | undefined;

  constructor(
    private readonly pipeline: Pipeline,
    private readonly settings: ListenerSettings,
    private readonly clock: Clock,
    private readonly activity: Activity,
  ) {}

  accept(delivery: Delivery): void {
    this.arrived.push(delivery);
    this.spawn();
  }

  /** Ends the wait for a batch to fill. */
  drain(): void {
    this.batchIsDue = this.collected.length > 0;
    this.spawn();
  }

  private spawn(): void {
    while (this.workers < this.settings.concurrency) {
      const job = this.takeJob();
      if (!job) return;
      void this.work(job);
    }
  }

  private async work(first: Delivery | Delivery[]): Promise<void> {
    this.workers++;
    this.activity.begin();
    if (this.workers === 1) this.sliceEnd = performance.now() + TIME_SLICE;
    for (let job: Delivery | Delivery[] | undefined = first; job; job = this.takeJob()) {
      if (Array.isArray(job)) await this.pipeline.handleBatch(job);
      else if (this.unpacking) await this.unpack(job);
      else await this.pipeline.handle(job);
      if (this.arrived.length > 0 && performance.now() > this.sliceEnd) {
        await nextTurn();
        this.sliceEnd = performance.now() + TIME_SLICE;
      }
    }
    this.workers--;
    this.activity.end();
  }

  private async unpack(delivery: Delivery): Promise<void> {
    this.arrived.prepend(await this.pipeline.unpack(delivery));
    this.unpacking = false;
    this.spawn();
  }

  private takeJob(): Delivery | Delivery[] | undefined {
    if (this.unpacking) return undefined;
    const { batch } = this.settings;
    for (let delivery = this.arrived.shift(); delivery; delivery = this.arrived.shift()) {
      if (delivery.abandoned) continue;
      this.unpacking = this.pipeline.needsUnpacking(delivery);
      if (this.unpacking || !batch) return delivery;
      if (this.collected.push(delivery) >= batch.size) return this.takeBatch();
    }
    if (!batch || this.collected.length === 0) return undefined;
    if (this.batchIsDue || this.collected[0]?.tenure.isEnding) return this.takeBatch();
    this.cancelBatchTimer ??= this.clock.schedule(batch.timeout, () => this.drain());
    return undefined;
  }

  private takeBatch(): Delivery[] {
    const batch = this.collected.filter((delivery) => !delivery.abandoned);
    this.collected = [];
    this.batchIsDue = false;
    this.cancelBatchTimer?.();
    this.cancelBatchTimer = undefined;
    return batch;
  }
}
