import { ConversionError } from '../errors.js';
import { isPromise } from '../support/async.js';

/**
 * Any value but a promise. The last branch is there only to infer `Then` from the value's `then`. A
 * test of the value's own type would refuse callers whose payload is a type parameter.
 */
export type Settled<Then> = [Then] extends [unknown] ? Refusing<Then> : { then: Then };

/** Only `any` is both a function and a string. */
type Refusing<Then> = [Then] extends [(...values: never[]) => unknown]
  ? [Then] extends [string]
    ? unknown
    : { 'The payload is a promise: await it first': never }
  : unknown;

export function refusePromise(payload: unknown): void {
  if (isPromise(payload)) throw new ConversionError('The payload is a Promise: await it first.');
}
