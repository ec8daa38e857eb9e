import { messageOf } from '../errors.js';

export type PathStep = PropertyKey;

const STEPS_SHOWN = 12;
const KEY_LENGTH_SHOWN = 60;

/** A path as it is written in code: `payload.lines[2].price`. */
export function formatPath(path: readonly PathStep[]): string {
  const steps = path.slice(0, STEPS_SHOWN).map((step) => {
    const key = String(step).slice(0, KEY_LENGTH_SHOWN);
    if (/^\d+$/.test(key)) return `[${key}]`;
    return /^[\p{L}_$][\p{L}\d_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return `payload${steps.join('')}${path.length > STEPS_SHOWN ? '…' : ''}`;
}

/** What is wrong with one value. It gathers its path on the way up, so that the good case keeps track of none. */
export class FieldError extends Error {
  readonly path: PathStep[] = [];
}

/** The same failure, seen from one level further out. */
export function within(step: PathStep, error: unknown): FieldError {
  const failure =
    error instanceof FieldError
      ? error
      : new FieldError(`could not be converted: ${messageOf(error)}`, { cause: error });
  failure.path.unshift(step);
  return failure;
}

export function mapItems<Item, Result>(items: readonly Item[], convert: (item: Item) => Result): Result[] {
  const results: Result[] = [];
  try {
    for (const item of items) results.push(convert(item));
  } catch (error) {
    throw within(results.length, error);
  }
  return results;
}
