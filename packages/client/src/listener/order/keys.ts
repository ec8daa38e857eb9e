import { inspect } from 'node:util';
import { AmqpError, messageOf } from '../../errors.js';
import type { Message } from '../../message.js';
import type { OrderBy } from '../../options/types.js';
import { type Eventually, isPromise, until } from '../../support/async.js';
import type { HandlerTable } from '../handler-table.js';
import type { Invoker } from '../invoker.js';
import type { Lifetime } from '../lifetime.js';
import type { Invokers } from '../stages/convert.js';

/** A message's key, and the conversion that it took to find it. */
export interface Keyed {
  readonly key: string;
  /** Absent if the message could not be read. */
  readonly invoker?: Invoker;
  readonly payload?: unknown;
  /** Why `orderBy` gave no key. */
  readonly error?: AmqpError;
}

/** A validation that hangs is given up when `lifetime` is over. */
export type ReadKey = (content: Message, lifetime: Lifetime) => Eventually<Keyed>;

/** The pipe says what is wrong with it, or has a stage that makes it readable. */
const UNREADABLE: Keyed = { key: '\0unreadable' };

/** Keys that read the same are the same, so that `7` meets `'7'`, and one `Date` another. */
function textOf(key: unknown): string {
  if (typeof key !== 'object' || key === null) return String(key);
  if (isPromise(key)) throw new TypeError('it must return the key, and not a promise');
  return inspect(key, { depth: null, maxArrayLength: null, maxStringLength: null, sorted: true });
}

export function keyReader(orderBy: OrderBy, table: HandlerTable, invokers: Invokers): ReadKey {
  function keyed(content: Message, invoker: Invoker, payload: unknown): Keyed {
    try {
      return { key: textOf(orderBy((invoker.reader ? payload : content) as never, content)), invoker, payload };
    } catch (cause) {
      return { ...UNREADABLE, error: new AmqpError('NO_ORDER_KEY', `orderBy failed: ${messageOf(cause)}`, { cause }) };
    }
  }

  return (content: Message, lifetime: Lifetime): Eventually<Keyed> => {
    try {
      const invoker = invokers.get(table.select(content)) as Invoker;
      const payload = invoker.reader?.read(content);
      if (!invoker.reader?.validates || !(payload instanceof Promise)) return keyed(content, invoker, payload);
      const validated = payload.then(
        (valid: unknown) => keyed(content, invoker, valid),
        () => UNREADABLE,
      );
      return until(lifetime.endedSignal, validated).then((result) => result ?? UNREADABLE);
    } catch {
      return UNREADABLE;
    }
  };
}
