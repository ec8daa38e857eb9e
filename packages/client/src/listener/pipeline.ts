import { decompress, isBatch, isCompressed, unpackBatch } from '../conversion/index.js';
import type { Core } from '../core.js';
import { AmqpRejectAndDontRequeueError, ImmediateRequeueAmqpError } from '../errors.js';
import type { ListenerSettings } from '../options/types.js';
import type { Activity } from '../support/activity.js';
import { isPromise } from '../support/async.js';
import { Acknowledgment, type Verdict } from './acknowledgment.js';
import type { Delivery } from './delivery.js';
import { refuseNearDefaultLimit } from './delivery-limit.js';
import type { Handler } from './endpoint.js';
import type { HandlerTable } from './handler-table.js';
import type { Invoker } from './invoker.js';
import { ACK, type Outcome, OutcomePolicy } from './outcome.js';
import type { Settler } from './settler.js';

interface Group {
  deliveries: Delivery[];
  payloads: unknown[];
}

function outcomeOf(verdict: Verdict): Outcome {
  if (verdict === 'ack') return ACK;
  if (verdict === 'requeue') return { kind: 'requeue', error: new ImmediateRequeueAmqpError() };
  return { kind: 'park', error: new AmqpRejectAndDontRequeueError() };
}

/** Takes deliveries through unpacking, choosing the handler, converting, validating and invoking, to an outcome. */
export class Pipeline {
  private readonly policy: OutcomePolicy;

  constructor(
    private readonly core: Core,
    private readonly settings: ListenerSettings,
    private readonly table: HandlerTable,
    private readonly invokers: ReadonlyMap<Handler, Invoker>,
    private readonly settler: Settler,
    private readonly activity: Activity,
  ) {
    this.policy = new OutcomePolicy(settings);
  }

  needsUnpacking({ unpacked, message }: Delivery): boolean {
    return !unpacked && (isCompressed(message) || isBatch(message));
  }

  /** Resolves to what takes the delivery's place: itself decompressed, its items, or nothing if it is unreadable. */
  async unpack(delivery: Delivery): Promise<Delivery[]> {
    const { message } = delivery;
    try {
      if (isCompressed(message)) delivery.content = await decompress(message, this.core.settings.maxDecompressedBytes);
      delivery.unpacked = true;
      return isBatch(message) ? delivery.split(unpackBatch(delivery.content)) : [delivery];
    } catch (error) {
      await this.settler.settle(delivery, this.policy.unreadable(message, error));
      return [];
    }
  }

  /** Each attempt converts anew, since the last may have changed the payload. */
  async handle(delivery: Delivery): Promise<void> {
    const { message, content } = delivery;
    const deliveries = [delivery];
    for (;;) {
      const acknowledgment = this.acknowledgmentOf(deliveries);
      let invoked = false;
      let outcome: Outcome;
      try {
        const invoker = this.invokerFor(delivery);
        let payload = invoker.reader?.read(content);
        if (invoker.reader?.validates) payload = await payload;
        invoked = true;
        let result = invoker.invoke(deliveries, this.settings.batch ? [payload] : payload, acknowledgment);
        if (isPromise(result)) result = await result;
        outcome = this.policy.succeeded(message, invoker.handler, result);
      } catch (error) {
        outcome = invoked ? this.policy.failed(message, error) : this.policy.unreadable(message, error);
        if (acknowledgment?.settled && outcome.kind !== 'refuse')
          return this.settler.reportLateFailure(delivery, error);
      }
      const waiting = this.settler.settle(delivery, outcome);
      if (!waiting || !(await waiting)) return;
    }
  }

  async handleBatch(batch: readonly Delivery[]): Promise<void> {
    if (batch.length === 1) return this.handle(batch[0] as Delivery);
    const groups = new Map<Invoker, Group>();
    for (const delivery of batch) {
      try {
        const invoker = this.invokerFor(delivery);
        let payload = invoker.reader?.read(delivery.content);
        if (invoker.reader?.validates) payload = await payload;
        const group = groups.get(invoker) ?? { deliveries: [], payloads: [] };
        groups.set(invoker, group);
        group.deliveries.push(delivery);
        group.payloads.push(payload);
      } catch (error) {
        await this.settler.settle(delivery, this.policy.unreadable(delivery.message, error));
      }
    }
    for (const [invoker, group] of groups) await this.handleGroup(invoker, group);
  }

  /** A batch fails as a whole, for the sake of any one item. So after a failure, each item gets its turn alone. */
  private async handleGroup(invoker: Invoker, { deliveries, payloads }: Group): Promise<void> {
    const acknowledgment = this.acknowledgmentOf(deliveries);
    try {
      const result = await invoker.invoke(deliveries, payloads, acknowledgment);
      const last = deliveries.at(-1) as Delivery;
      for (const delivery of deliveries) {
        void this.settler.settle(
          delivery,
          this.policy.succeeded(delivery.message, invoker.handler, delivery === last ? result : undefined),
        );
      }
    } catch (error) {
      if (acknowledgment?.settled) return this.settler.reportLateFailure(deliveries[0] as Delivery, error);
      this.settler.reportBatchFailure(deliveries.length, error);
      for (const delivery of deliveries) if (!delivery.abandoned) await this.handle(delivery);
    }
  }

  private invokerFor({ content }: Delivery): Invoker {
    if (content.properties.redelivered) refuseNearDefaultLimit(content, this.core.topology);
    return this.invokers.get(this.table.select(content)) as Invoker;
  }

  private acknowledgmentOf(deliveries: readonly Delivery[]): Acknowledgment | undefined {
    if (this.settings.ackMode !== 'manual') return undefined;
    return new Acknowledgment((verdict: Verdict): void => {
      for (const delivery of deliveries) {
        const waiting = delivery.settled ? undefined : this.settler.settle(delivery, outcomeOf(verdict));
        if (waiting) void this.activity.track(waiting);
      }
    });
  }
}
