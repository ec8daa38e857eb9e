import { isDeepStrictEqual } from 'node:util';
import { play } from './play.js';
import type { Outcome, Step } from './step.js';

export interface Brokers {
  reference: string;
  subject: string;
}

export interface Difference {
  /** The steps up to and including the one that differs. */
  steps: Step[];
  agreed: Outcome[];
  expected: Outcome;
  actual: Outcome;
}

/**
 * RabbitMQ's queues and channels are concurrent, so now and then it has more than one answer, or is slow to give it.
 * It gets further plays, each more patient. The subject gets one, and must match one of RabbitMQ's from end to end.
 */
const patience = [1, 3, 6];

/** RabbitMQ closes the connection, where the bundled broker commits. The two plays have nothing to compare after it. */
const commitToDeletedQueue = /failed to deliver message: \{not_found/;

export async function compare(brokers: Brokers, steps: Step[], subjectPatience = 2): Promise<Difference | undefined> {
  const actual = await play(brokers.subject, steps, subjectPatience);
  let latest: Difference | undefined;
  for (const quietRounds of patience) {
    const expected = await play(brokers.reference, steps, quietRounds);
    const index = actual.findIndex((outcome, at) => outcome.broken || !isDeepStrictEqual(outcome, expected[at]));
    if (index < 0 || expected[index]?.seen.some((line) => commitToDeletedQueue.test(line))) return undefined;
    if (index < (latest?.agreed.length ?? 0)) continue;
    latest = {
      steps: steps.slice(0, index + 1),
      agreed: actual.slice(0, index),
      expected: expected[index] ?? { sent: '', seen: [] },
      actual: actual[index]!,
    };
  }
  return latest;
}

/** Takes out steps for as long as a difference stays, within a time limit. */
export async function shrink(brokers: Brokers, difference: Difference, milliseconds: number): Promise<Difference> {
  const deadline = Date.now() + milliseconds;
  let best = difference;
  for (let size = best.steps.length >> 1; size > 0; size >>= 1) {
    for (let end = best.steps.length - 1; end > 0 && Date.now() < deadline; end -= size) {
      const from = Math.max(0, end - size);
      if (end < best.steps.length) best = (await compare(brokers, best.steps.toSpliced(from, end - from))) ?? best;
    }
  }
  return best;
}

export function report({ agreed, expected, actual }: Difference): string {
  const worthShowing = (line: string): boolean => !/-ok \{\}$|declare-ok|consume-ok/.test(line);
  const only = (mark: string, one: Outcome, other: Outcome): string[] =>
    one.seen.map((line, index) => `  ${other.seen[index] === line ? ' '.repeat(mark.length) : mark} ${line}`);
  return [
    ...agreed.flatMap(({ sent, seen }) =>
      sent ? [sent, ...seen.filter(worthShowing).map((line) => `     ${line}`)] : [],
    ),
    actual.sent,
    'RabbitMQ:',
    ...only('-', expected, actual),
    'The bundled broker:',
    ...only('+', actual, expected),
  ].join('\n');
}
