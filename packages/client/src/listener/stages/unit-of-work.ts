import type { Outcome } from '../../strategies.js';
import { onAbort } from '../../support/async.js';
import type { UnitOfWork, UnitsOfWork } from '../../transaction/unit-of-work.js';
import type { Trouble } from '../delivery.js';
import type { Job, Stage } from '../job.js';
import type { Failures } from './failures.js';

const REPEATS_OR_FORGETS: readonly Outcome['kind'][] = ['retry', 'split', 'requeue', 'refuse'];

async function commit({ deliveries }: Job, unit: UnitOfWork): Promise<void> {
  // A lost message is on its way to another consumer, who will send the same again.
  for (const { lifetime } of deliveries) lifetime.endedSignal.throwIfAborted();
  const committing = unit.commit();
  // If it is lost from here on, its next delivery must not repeat the commit.
  const commit: Trouble['commit'] = committing.then(
    () => 'committed',
    () => (unit.mayHaveCommitted ? 'in-doubt' : 'rolled-back'),
  );
  for (const delivery of deliveries) delivery.note({ commit });
  try {
    await committing;
  } finally {
    for (const delivery of deliveries) delivery.note({ commit: undefined });
  }
}

/** Opens a unit of work for each attempt, and commits it if the attempt has succeeded. */
export function unitOfWorkStage(units: UnitsOfWork, failures: Failures): Stage {
  async function afterCommit(job: Job, unit: UnitOfWork, outcome: Outcome): Promise<Outcome> {
    try {
      await commit(job, unit);
      return outcome;
    } catch (error) {
      job.isAcknowledged = false;
      const failed = await failures.outcomeOf(job, error);
      return unit.mayHaveCommitted && REPEATS_OR_FORGETS.includes(failed.kind) ? { kind: 'park', error } : failed;
    }
  }

  return (next) => (job) =>
    units.lend(async (unit): Promise<Outcome> => {
      // A manual acknowledgement waits for the commit, or a failed one would lose the message.
      const verdicts: Outcome[] = [];
      job.unit = unit;
      job.heldVerdicts = verdicts;
      // A handler that hangs must not keep what it has sent, and a closing application waiting for that.
      let outcome = await job.withSignal((signal) => {
        onAbort(signal, () => void unit.abandon());
        return next(job);
      });
      if (outcome.kind === 'ack' || outcome.kind === 'leave') outcome = await afterCommit(job, unit, outcome);
      job.heldVerdicts = undefined;
      return outcome.kind === 'leave' ? (verdicts[0] ?? outcome) : outcome;
    });
}
