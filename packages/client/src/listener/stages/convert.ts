import type { Outcome } from '../../strategies.js';
import type { Delivery } from '../delivery.js';
import type { Handler } from '../endpoint.js';
import type { HandlerTable } from '../handler-table.js';
import type { Invoker } from '../invoker.js';
import type { Job, Stage, Step } from '../job.js';
import type { OutcomePolicy } from '../outcome.js';
import type { Settler } from '../settler.js';

export type Invokers = ReadonlyMap<Handler, Invoker>;

/** Chooses the handler, and converts and validates the message as the type that it takes. */
export function convertStage(table: HandlerTable, invokers: Invokers, policy: OutcomePolicy): Stage {
  async function validated(job: Job, next: Step): Promise<Outcome> {
    try {
      job.payload = await job.payload;
    } catch (error) {
      return policy.unreadable(job.first.message, error);
    }
    return next(job);
  }

  return (next) => (job) => {
    const { message, content, converted } = job.first;
    if (converted) {
      job.first.converted = undefined;
      job.invoker = converted.invoker;
      job.payload = converted.payload;
      return next(job);
    }
    try {
      job.invoker = invokers.get(table.select(content)) as Invoker;
      job.payload = job.invoker.reader?.read(content);
    } catch (error) {
      return policy.unreadable(message, error);
    }
    return job.invoker.reader?.validates ? validated(job, next) : next(job);
  };
}

/** The same for one handler's share of a batch. A message that cannot be read is parked and left out. */
export function convertBatchStage(
  table: HandlerTable,
  invokers: Invokers,
  policy: OutcomePolicy,
  settler: Settler,
): Stage {
  return (next) => async (job) => {
    const readable: Delivery[] = [];
    const payloads: unknown[] = [];
    for (const delivery of job.deliveries) {
      try {
        job.invoker ??= invokers.get(table.select(delivery.content)) as Invoker;
        const payload = delivery.converted ? delivery.converted.payload : job.invoker.reader?.read(delivery.content);
        delivery.converted = undefined;
        payloads.push(job.invoker.reader?.validates ? await payload : payload);
        readable.push(delivery);
      } catch (error) {
        const outcome = policy.unreadable(delivery.message, error);
        if (readable.length === 0 && delivery === job.deliveries.at(-1)) {
          job.deliveries = [delivery];
          return outcome;
        }
        settler.settle(delivery, outcome);
      }
    }
    job.deliveries = readable;
    job.payload = payloads;
    return next(job);
  };
}
