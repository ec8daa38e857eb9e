import { AmqpError } from '../../errors.js';
import type { Outcome } from '../../strategies.js';
import { onAbort } from '../../support/async.js';
import type { UnitOfWork, UnitsOfWork } from '../../transaction/unit-of-work.js';
import type { Job, Stage } from '../job.js';
import type { Failures } from './failures.js';

const LOST_DURING_COMMIT =
  'The broker took the message back while its transaction was being committed, which may have succeeded.';
const REPEATS_OR_FORGETS: readonly Outcome['kind'][] = ['retry', 'split', 'requeue', 'refuse'];

/** Opens a unit of work for each attempt, and commits it if the attempt has succeeded. */
export function unitOfWorkStage(units: UnitsOfWork, failures: Failures): Stage {
  const lostDuringCommit = new AmqpError('COMMIT_UNKNOWN', LOST_DURING_COMMIT);

  async function commit(job: Job, unit: UnitOfWork, outcome: Outcome): Promise<Outcome> {
    // If the messages are lost during the commit, their next delivery must not repeat it.
    const verdict = { error: lostDuringCommit, isWithdrawn: false };
    try {
      // A lost message is on its way to another consumer, who will send the same again.
      for (const { lifetime } of job.deliveries) lifetime.endedSignal.throwIfAborted();
      for (const delivery of job.deliveries) delivery.note({ verdict });
      await unit.commit();
      // One that the handler holds on to, or puts back, is its own affair from here.
      verdict.isWithdrawn = !job.first.lifetime.isOver;
      return outcome;
    } catch (error) {
      verdict.isWithdrawn = !unit.mayHaveCommitted;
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
        onAbort(signal, () => void unit.rollBack());
        return next(job);
      });
      if (outcome.kind === 'ack' || outcome.kind === 'leave') outcome = await commit(job, unit, outcome);
      job.heldVerdicts = undefined;
      return outcome.kind === 'leave' ? (verdicts[0] ?? outcome) : outcome;
    });
}
