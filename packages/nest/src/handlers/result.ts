import { isObservable, lastValueFrom } from 'rxjs';
import { isPromise } from '#client';

/** An observable does its work only when it is subscribed to. Its last value is its result. */
export function resultOf(returned: unknown): unknown {
  if (isObservable(returned)) return lastValueFrom(returned, { defaultValue: undefined });
  return isPromise(returned) ? returned.then(resultOf) : returned;
}
