import type { Outcome } from '../../strategies.js';
import { pause } from '../../support/time.js';
import { Job, type Stage } from '../job.js';

/** PostgreSQL's serialization failure and deadlock. */
const CONFLICTS = ['40001', '40P01'];
const MOST_REPEATS = 30;
/** In real milliseconds, for each repeat so far. */
const SPREAD = 5;

const isConflict = (outcome: Outcome): boolean => 'error' in outcome && CONFLICTS.includes(Object(outcome.error).code);

/** A transaction that has lost to another is no fault of its message, and goes again without spending an attempt. */
export const conflictsStage: Stage = (next) => async (job) => {
  let outcome = await next(job);
  for (let repeats = 1; repeats <= MOST_REPEATS && isConflict(outcome); repeats++) {
    if (!(await pause(Math.random() * SPREAD * repeats, job.first.lifetime.endingSignal))) break;
    const again = new Job(job.deliveries, job.slot);
    outcome = await next(again);
    job.takeOver(again);
  }
  return outcome;
};
