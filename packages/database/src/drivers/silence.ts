import { type Session, unavailable } from './driver.js';

export const ANSWER_WITHIN = 10_000;

/**
 * A server that is frozen, or whose route has gone, leaves its connections open and silent. This gives such a one up.
 * `ask` may call `onHeard` for the first part of an answer, and the rest then has no limit.
 */
export function answerWithin<T>(
  limit: number,
  session: Session,
  ask: (onHeard: () => void) => Promise<T>,
  onSilence?: () => void,
): Promise<T> {
  return new Promise((resolve, reject) => {
    let isGivenUp = false;
    const timer = setTimeout(() => {
      isGivenUp = true;
      onSilence?.();
      session.abort().then(() => reject(unavailable(`it did not answer within ${limit / 1000} s.`)), reject);
    }, limit);
    const onHeard = (): void => clearTimeout(timer);
    const end = <Outcome>(settle: (outcome: Outcome) => void, outcome: Outcome): void => {
      onHeard();
      if (!isGivenUp) settle(outcome);
    };
    ask(onHeard).then(
      (answer) => end(resolve, answer),
      (error: unknown) => end(reject, error),
    );
  });
}
