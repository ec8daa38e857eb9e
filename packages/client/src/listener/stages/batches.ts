import type { Delivery } from '../delivery.js';
import type { Handler } from '../endpoint.js';
import type { FailureLog } from '../failure-log.js';
import type { HandlerTable } from '../handler-table.js';
import { Job, type Stage, type Step } from '../job.js';
import { LEAVE, type OutcomePolicy } from '../outcome.js';
import type { Settler } from '../settler.js';

/** Gives each handler its share of a batch. After a failure, each message gets a turn alone, so that only the bad are parked. */
export function batchesStage(table: HandlerTable, policy: OutcomePolicy, settler: Settler, log: FailureLog): Stage {
  function byHandler(deliveries: readonly Delivery[]): Iterable<Delivery[]> {
    const groups = new Map<Handler, Delivery[]>();
    for (const delivery of deliveries) {
      try {
        const handler = table.select(delivery.content);
        if (!groups.get(handler)?.push(delivery)) groups.set(handler, [delivery]);
      } catch (error) {
        settler.settle(delivery, policy.unreadable(delivery.message, error));
      }
    }
    return groups.values();
  }

  async function run(job: Job, next: Step): Promise<void> {
    job.slot.handOver(job.deliveries);
    const outcome = await next(job);
    const { deliveries } = job;
    if (outcome.kind === 'split' && deliveries.length > 1) {
      log.log(
        'warn',
        job.first,
        `failed a batch of ${deliveries.length}, and takes its messages one by one`,
        outcome.error,
      );
      for (const delivery of deliveries) if (!delivery.abandoned) await run(new Job([delivery], job.slot), next);
      return;
    }
    // The result belongs to the batch, and is sent once.
    const others = outcome.kind === 'reply' ? policy.done : outcome;
    for (const delivery of deliveries) settler.settle(delivery, delivery === deliveries.at(-1) ? outcome : others);
  }

  return (next) => async (job) => {
    for (const group of byHandler(job.deliveries)) {
      const held = group.filter(({ lifetime }) => !lifetime.isOver);
      if (held.length > 0) await run(new Job(held, job.slot), next);
    }
    job.deliveries = [];
    return LEAVE;
  };
}
