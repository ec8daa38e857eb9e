import { type Contract, messageOf } from '#client';
import { isError } from '#conventions';
import { listed, RabbitTestError } from './errors.js';
import type { IdleWatcher } from './idle-watcher.js';
import type { Journal } from './journal.js';
import { tellFailure, tellParked } from './narration.js';
import { type Criteria, describeCriteria, type Expectation, matches } from './query.js';
import type { Failure, Handled, Parked, Sent } from './records.js';

type Test = (record: Failure | Parked) => boolean;

/** Checks a test's expectations against the journal, and in the end finds the failures that none has covered. */
export class Expectations {
  private readonly expectedFailures: Test[] = [];
  private readonly expectedParkings: Test[] = [];

  constructor(
    private readonly journal: Journal,
    private readonly watcher: IdleWatcher,
  ) {}

  /** Resolves to the latest match. */
  async expect<R extends Sent | Handled | Failure | Parked, T>(
    verb: string,
    records: readonly R[],
    expectation: Expectation<T, Contract>,
  ): Promise<R> {
    const { times, timeout } = expectation;
    const fits = (record: R): boolean => hasHappened(record) && matches(record, expectation);
    let count = 0;
    let seen = 0;
    let undecided: R[] = [];
    // This runs in every turn of the event loop, so it does not go over the same records again.
    const isEnough = (): boolean => {
      const candidates = undecided.concat(records.slice(seen));
      const misfits = candidates.filter((record) => !fits(record));
      count += candidates.length - misfits.length;
      undecided = misfits.filter(isUnderWay);
      seen = records.length;
      return count >= (times ?? 1);
    };
    const state = await this.watcher.until(isEnough, timeout);
    if (state === undefined && times !== undefined) await this.watcher.idle();
    const found = records.filter(fits);
    if (times === undefined ? found.length > 0 : found.length === times) return found.at(-1) as R;

    const lines = [
      `Expected ${describeCriteria(expectation)} to ${verb}${times === undefined ? '' : ` ${often(times)}`}, ` +
        `and that happened ${often(found.length)}.`,
      this.journal.story,
    ];
    const cause = this.unexpected()[0]?.error;
    throw new RabbitTestError('EXPECTATION_FAILED', [...lines, state ?? []].flat().join('\n'), cause ? { cause } : {});
  }

  allowFailure<T>(criteria: Criteria<T, Contract>): void {
    this.expectedFailures.push((record) => matches(record, criteria));
  }

  allowParking<T>(criteria: Criteria<T, Contract>): void {
    this.expectedParkings.push((record) => matches(record, criteria));
  }

  /** The error has the first failure's stack, since that is where to look. */
  throwIfFailed(): void {
    const unexpected = this.unexpected();
    const [first] = unexpected;
    if (!first) return;
    const lines = listed(unexpected, (record) => ('handler' in record ? tellFailure(record) : tellParked(record)));
    const error = new RabbitTestError(
      'UNEXPECTED_FAILURE',
      `A message failed, and the test did not expect it: ${messageOf(first.error)}${lines}\n` +
        'If that is intended, say so with expectFailure, expectParked or allowFailures.',
      { cause: first.error },
    );
    const frames = isError(first.error) && first.error.stack?.match(/\n {4}at .*/g);
    if (frames) error.stack = `${error.name}: ${error.message}${frames.join('')}`;
    throw error;
  }

  private unexpected(): (Failure | Parked)[] {
    const { failures, parked } = this.journal;
    const isCovered = (record: Failure | Parked, all: Test[]): boolean => all.some((test) => test(record));
    const expected = new Set(parked.filter((record) => isCovered(record, this.expectedParkings)));
    // The attempts that led to an expected parking are expected too, and so is the parking after expected attempts.
    const excused = new Set([...expected].map(identityOf));
    const failedOn = new Set(failures.map(({ error }) => error));
    return [
      ...failures.filter((record) => !excused.has(identityOf(record))),
      ...parked.filter((record) => !expected.has(record) && !failedOn.has(record.error)),
    ].filter((record) => !isCovered(record, this.expectedFailures));
  }
}

function hasHappened(record: Sent | Handled | Failure | Parked): boolean {
  return !('state' in record) || record.state === 'routed' || record.state === 'delayed';
}

function isUnderWay(record: Sent | Handled | Failure | Parked): boolean {
  return 'state' in record && (record.state === 'pending' || record.state === 'delayed');
}

function identityOf({ queue, message }: Failure | Parked): string {
  return `${queue}\n${message.properties.messageId ?? message.body.toString('latin1')}`;
}

function often(times: number): string {
  return times === 1 ? 'once' : `${times} times`;
}
