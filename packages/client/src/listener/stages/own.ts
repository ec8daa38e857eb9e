import { inspect } from 'node:util';
import { AmqpError } from '../../errors.js';
import type { ListenerStage, Outcome, StageContext } from '../../strategies.js';
import type { Job, Stage } from '../job.js';
import { isVerdict, type OutcomePolicy } from '../outcome.js';

const KINDS: Record<Outcome['kind'], (outcome: Record<string, unknown>) => boolean> = {
  ack: () => true,
  leave: () => true,
  requeue: () => true,
  park: () => true,
  split: () => true,
  retry: ({ attempt, delay }) => Number.isInteger(attempt) && Number.isFinite(delay),
  reply: ({ address }) => typeof address === 'string',
  refuse: ({ address }) => typeof address === 'string',
};

function isOutcome(value: unknown): value is Outcome {
  const { kind } = Object(value);
  return Object.hasOwn(KINDS, kind) && KINDS[kind as Outcome['kind']](value as Record<string, unknown>);
}

/** Fits one of the application's own stages into the pipe. */
export function ownStage(
  stage: ListenerStage,
  listenerId: string,
  policy: OutcomePolicy,
  pauseIntake: StageContext['pauseIntake'],
): Stage {
  return (next) => (job: Job) =>
    job.withSignal(async (signal): Promise<Outcome> => {
      const { first, deliveries } = job;
      const messages = deliveries.map(({ content }) => content);
      const attempt = first.message.properties.retryCount + 1;
      const context = { listenerId, queue: first.queue, messages, attempt, signal, pauseIntake };
      let running: Promise<Outcome> | undefined;
      try {
        const outcome = await stage.handle(context, () => {
          running = Promise.resolve(next(job));
          return running;
        });
        // A stage that forgot to await the handler must not get its message acknowledged before the handler is done.
        const inner = await running;
        if (outcome === undefined && inner) return inner;
        // Left to a handler that has not been called, or that cannot settle it, the message would wait for ever.
        if (isOutcome(outcome) && (outcome.kind !== 'leave' || inner?.kind === 'leave')) {
          // What the stage has decided, the breaker must not undo.
          if (job.result === 'failed' && outcome.kind !== inner?.kind) job.result = undefined;
          return outcome;
        }
        const message = `A stage must return the outcome of next(), or another outcome, and not ${inspect(outcome)}.`;
        throw new AmqpError('INVALID_OUTCOME', message);
      } catch (error) {
        await running;
        // Another attempt would commit the same sends again.
        if (job.unit?.mayHaveCommitted) return { kind: 'park', error };
        job.result = job.deliveries.length > 1 || isVerdict(error) ? undefined : 'failed';
        return policy.failed(first.message, error, job.deliveries.length);
      }
    });
}
