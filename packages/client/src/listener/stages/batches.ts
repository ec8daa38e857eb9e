import type { Delivery } from '../delivery.js';
import type { Handler } from '../endpoint.js';
import type { FailureLog } from '../failure-log.js';
import type { HandlerTable } from '../handler-table.js';
import { Job, type Stage, type Step } from '../job.js';
import { LEAVE, type OutcomePolicy } from '../outcome.js';
import type { Settler } from '../settler.js';

const isBehindOneOfItsKey = (delivery: Delivery): boolean =>
  delivery.lane?.holders.some(
    (other) => other !== delivery && !other.settled && other.trouble?.requeues !== undefined,
  ) ?? false;

export interface BatchesParts {
  readonly table: HandlerTable;
  readonly policy: OutcomePolicy;
  readonly settler: Settler;
  readonly log: FailureLog;
  /** Present where one message of a failed batch must not hold up the others while it waits. */
  readonly putBack: ((deliveries: readonly Delivery[]) => void) | undefined;
}

/** Gives each handler its share of a batch. After a failure, each message gets a turn alone, so that only the bad are parked. */
export function batchesStage({ table, policy, settler, log, putBack }: BatchesParts): Stage {
  function byHandler(deliveries: readonly Delivery[]): Delivery[][] {
    const groups: Delivery[][] = [];
    const groupOf = new Map<Handler, Delivery[]>();
    const lastOfKey = new Map<unknown, number>();
    for (const delivery of deliveries) {
      try {
        const handler = table.select(delivery.content);
        let group = groupOf.get(handler);
        // It must not pass a message of its key that another handler gets.
        if (!group || groups.indexOf(group) < (lastOfKey.get(delivery.lane) ?? 0)) {
          group = [];
          groups.push(group);
          groupOf.set(handler, group);
        }
        group.push(delivery);
        if (delivery.lane) lastOfKey.set(delivery.lane, groups.indexOf(group));
      } catch (error) {
        settler.settle(delivery, policy.unreadable(delivery.message, error));
      }
    }
    return groups;
  }

  /** Resolves to the messages that are to have turns of their own. */
  async function run(job: Job, next: Step): Promise<readonly Delivery[]> {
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
      // If they come back before each has had its turn, they must not be a batch again.
      for (const delivery of deliveries) delivery.note({ unbatched: true });
      if (putBack) return deliveries;
      for (const delivery of deliveries) if (!delivery.abandoned) await run(new Job([delivery], job.slot), next);
      return [];
    }
    // The result belongs to the batch, and is sent once.
    const others = outcome.kind === 'reply' ? policy.done : outcome;
    for (const delivery of deliveries) settler.settle(delivery, delivery === deliveries.at(-1) ? outcome : others);
    return [];
  }

  return (next) => async (job) => {
    const again = new Set<Delivery>();
    for (const [index, group] of byHandler(job.deliveries).entries()) {
      const held = group.filter(({ lifetime }) => !lifetime.isOver);
      // With keys, none may pass one that has failed, or that has been put back and waits.
      const isBlocked = again.size > 0 || (index > 0 && held.some(isBehindOneOfItsKey));
      const failed = isBlocked || held.length === 0 ? held : await run(new Job(held, job.slot), next);
      for (const delivery of failed) again.add(delivery);
    }
    for (const delivery of again) delivery.note({ unbatched: true });
    if (again.size > 0) putBack?.(job.deliveries.filter((delivery) => again.has(delivery)));
    job.deliveries = [];
    return LEAVE;
  };
}
