import { within } from '#client';
import { type Session, unavailable } from './driver.js';

export const ANSWER_WITHIN = 10_000;

/** A server that is frozen, or whose route has gone, leaves its connections open and silent. This gives such a one up. */
export async function answerWithin<T>(
  limit: number,
  session: Session,
  answer: Promise<T>,
  onSilence?: () => void,
): Promise<T> {
  if (await within(limit, answer)) return answer;
  onSilence?.();
  await session.abort();
  throw unavailable(`it did not answer within ${limit / 1000} s.`);
}
