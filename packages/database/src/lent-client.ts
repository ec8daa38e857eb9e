import type { HeldRows } from './held-rows.js';
import type { Span } from './span.js';

type Method = (...args: unknown[]) => unknown;

/** pg has the first, and PGlite all three. */
const RUNS_STATEMENTS = ['query', 'exec', 'sql'];

/** pg answers these through a callback or through the object itself, which is a cursor or a stream. */
function givesNoPromise(args: readonly unknown[]): boolean {
  const { submit, callback } = Object(args[0]);
  return Boolean(submit ?? callback) || typeof args.at(-1) === 'function';
}

/**
 * The library's client, whose statements take their turn among the transaction's own. A savepoint would otherwise pass
 * a row that is still to be written, and its rollback would undo the wrong ones.
 */
export function lentClient(client: object, span: Span, onStatement: (sql: unknown) => void): object {
  function inTurn(method: Method, args: unknown[]): unknown {
    const run = (): unknown => method.apply(client, args);
    onStatement(Object(args[0]).text ?? args[0]);
    if (!givesNoPromise(args)) return span.inTurn(({ held }) => (held as HeldRows).watch(run));
    // After a rollback the client is closed, and tells the caller so in its own way.
    span.inTurn(() => void run()).catch(run);
    return Object(args[0]).submit ? args[0] : undefined;
  }

  // A wrapper that the user puts around one of these stays here, and off the pool's client.
  const own = new Map<PropertyKey, unknown>();
  for (const name of RUNS_STATEMENTS) {
    const method: unknown = Reflect.get(client, name);
    if (method) own.set(name, (...args: unknown[]): unknown => inTurn(method as Method, args));
  }
  return new Proxy(client, {
    get(_: object, name: PropertyKey): unknown {
      if (own.has(name)) return own.get(name);
      const member: unknown = Reflect.get(client, name);
      return typeof member === 'function' && name !== 'constructor' ? member.bind(client) : member;
    },
    set: (_: object, name: PropertyKey, value: unknown): boolean =>
      own.has(name) ? Boolean(own.set(name, value)) : Reflect.set(client, name, value),
  });
}
