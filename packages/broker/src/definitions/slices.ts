import { setImmediate } from 'node:timers/promises';
import { ReplyError } from '../model/errors.js';
import type { BrokerModel } from '../model/model.js';

const SLICE_MS = 10;

/** Does a long piece of work, and lets the broker serve its sockets in between. */
export async function inSlices<Result>(steps: Generator<void, Result>, model: BrokerModel): Promise<Result> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (;;) {
    const step = model.closing
      ? steps.throw(new ReplyError('CONNECTION_FORCED', 'the broker is stopping'))
      : steps.next();
    if (step.done) return step.value;
    if (performance.now() < sliceEnd) continue;
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
}
