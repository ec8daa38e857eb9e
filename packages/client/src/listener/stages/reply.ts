import type { UnitOfWork, UnitsOfWork } from '../../transaction/unit-of-work.js';
import type { Delivery } from '../delivery.js';
import type { Stage } from '../job.js';
import type { OutcomePolicy } from '../outcome.js';
import type { Replier } from '../replier.js';

/** Puts a handler's reply in its unit of work, so that it goes out with the other sends. Without one, the settler sends it. */
export function replyStage(replier: Replier, units: UnitsOfWork, policy: OutcomePolicy): Stage {
  return (next) => async (job) => {
    const outcome = await next(job);
    if (outcome.kind !== 'reply') return outcome;
    const { message } = job.deliveries.at(-1) as Delivery;
    const unit = job.unit as UnitOfWork;
    try {
      await units.enter(unit, () => replier.reply(message, outcome.address, outcome.result, unit));
      return policy.done;
    } catch (error) {
      return policy.unreadable(message, error);
    }
  };
}
