import type { ArgumentsHost } from '@nestjs/common';
import { messageOf } from '#client';
import { isError } from '#conventions';
import type { ByReach, Filter } from './enhancers.js';
import { asRefusal, decidesFate } from './refusals.js';
import { resultOf } from './result.js';

export interface FailedCall {
  readonly error: unknown;
  /** The guard or the pipe, if the error is its refusal. */
  readonly refuser: object | undefined;
  readonly context: ArgumentsHost;
  readonly isRequest: boolean;
  undo(): unknown;
}

/** Resolves only if a filter gives a result that counts, so that one which merely logs loses nothing. */
export async function filterFailure({ global, own }: ByReach<Filter>, failed: FailedCall): Promise<unknown> {
  const { error, refuser, isRequest } = failed;
  const failure = (final: unknown): unknown => (refuser ? asRefusal(refuser, final) : final);
  const filter = [...global, ...own].findLast(
    ({ exceptionMetatypes: types }) => types.length === 0 || types.some((type) => error instanceof type),
  );
  // A filter for everything was not written with those in mind.
  if (!filter || (decidesFate(error) && filter.exceptionMetatypes.length === 0)) throw failure(error);
  const isGlobal = global.includes(filter);
  await failed.undo();
  let result: unknown;
  try {
    result = await resultOf(filter.func(error, failed.context));
  } catch (thrown) {
    // One that was written for HTTP alone stumbles over the missing response, which would hide the cause.
    if (isGlobal && thrown instanceof TypeError) throw failure(error);
    if (isError(thrown)) throw failure(thrown);
    // Anything else is a body for a caller, who gets it as that of an `RpcException`.
    throw isRequest
      ? Object.assign(new Error(messageOf(error), { cause: error }), { getError: () => thrown })
      : failure(error);
  }
  if (result !== undefined && !isError(result) && (isRequest || !(isGlobal || refuser))) return result;
  throw failure(isError(result) ? result : error);
}
