import type { Span } from './span.js';

type Method = (...args: unknown[]) => unknown;

/** pg has the first, and PGlite all three. */
const RUNS_STATEMENTS: ReadonlySet<PropertyKey> = new Set(['query', 'exec', 'sql']);

/**
 * The library's client, whose statements wait behind the sends and queries that were asked for before them. A savepoint
 * would otherwise pass those, and its rollback would undo the wrong ones.
 */
export function lentClient(client: object, span: Span, onQueued: () => void): object {
  function inTurn(run: Method, args: unknown[]): unknown {
    // A cursor or a stream is returned at once, and has no end to wait for.
    if (span.free || Object(args[0]).submit) return run(...args);
    onQueued();
    const result = span.inTurn(() => run(...args));
    const callback = args.at(-1);
    return typeof callback === 'function' ? void result.catch(callback as Method) : result;
  }

  return new Proxy(client, {
    get(target: object, name: PropertyKey): unknown {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function' || name === 'constructor') return member;
      const method: Method = member.bind(target);
      return RUNS_STATEMENTS.has(name) ? (...args: unknown[]): unknown => inTurn(method, args) : method;
    },
  });
}
