import { BrokerError } from '../errors.js';
import { REQUEST_OPTIONS } from './send-options.js';

const OPTION_NAMES = new Set<string>(REQUEST_OPTIONS);

function looksLikeOptions(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || value.constructor !== Object) return false;
  let hasAny = false;
  for (const key in value) {
    if (!OPTION_NAMES.has(key)) return false;
    hasAny = true;
  }
  return hasAny;
}

/** `(queue, text, options)` has the types of `(exchange, key, payload)`, so only a missing exchange gives it away. */
export function adviseIfMistaken<T>(method: string, call: readonly unknown[], result: Promise<T>): Promise<T> {
  if (call.length !== 3 || !looksLikeOptions(call[2])) return result;
  return result.catch((error: unknown) => {
    if (!(error instanceof BrokerError) || error.replyCode !== 404) throw error;
    const name = JSON.stringify(call[0]);
    const advice =
      `With three arguments, the first is an exchange and the last is the payload. To send to the queue ${name} ` +
      `with options, write ${method}('', '${name.slice(1, -1)}', payload, options).`;
    throw new BrokerError(error.code, error.replyCode, `${error.message} ${advice}`, { cause: error });
  });
}
