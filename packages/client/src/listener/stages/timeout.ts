import { AmqpError } from '../../errors.js';
import type { Activity } from '../../support/activity.js';
import { isPromise, onAbort } from '../../support/async.js';
import type { Clock } from '../../support/time.js';
import type { UnitsOfWork } from '../../transaction/unit-of-work.js';
import type { Job } from '../job.js';

/** `lost` is the call's own signal for the loss of its message, and is absent if the handler takes none. */
export type TimedCall = (call: (signal?: AbortSignal) => unknown, lost: AbortSignal | undefined, job: Job) => unknown;

/** Fails a call that outlasts `timeout`, and fires its signal. The call itself cannot be ended, and its result is ignored. */
export function timedCall(timeout: number, clock: Clock, timed: Activity, units: UnitsOfWork): TimedCall {
  return (call, lost, job) => {
    const controller = lost && new AbortController();
    if (lost?.aborted) controller?.abort(lost.reason);
    onAbort(lost, () => controller?.abort(lost?.reason));
    const startedAt = clock.now();
    const result = call(controller?.signal);
    if (!isPromise(result)) return result;
    const abandon = job.unit && units.prepareToAbandon();
    let cancel!: () => void;
    const raced = new Promise((resolve, reject) => {
      cancel = clock.schedule(Math.max(0, startedAt + timeout - clock.now()), () => {
        const error = new AmqpError(
          'HANDLER_TIMEOUT',
          `The handler did not finish within its timeout of ${timeout} ms.`,
        );
        job.hasTimedOut = true;
        abandon?.(result);
        reject(error);
        controller?.abort(error);
      });
      result.then(resolve, reject);
    });
    return timed.track(raced).finally(cancel);
  };
}
