import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import type { Definition, MethodSource } from './definitions.js';
import { circular } from './registry.js';

type Method = (...args: unknown[]) => unknown;

/** Runs each bean method once, whether the container calls it or another method does. */
export class BeanMethods {
  /** The beans whose methods have run and that the container has yet to start. */
  readonly called = new Set<Definition>();
  /** What each method that has run returned, which may be a promise. */
  readonly results = new Map<Definition, unknown>();
  private readonly finished = new Set<Definition>();
  private readonly restorers: (() => void)[] = [];
  private readonly callees = new Map<Definition, Set<Definition>>();
  private caller: Definition | undefined;
  /** Follows the caller across `await`, where a cycle would otherwise hang. It slows all promises until disabled. */
  private readonly asyncCaller = new AsyncLocalStorage<Definition>();

  /** Replaces the method on the instance alone, so that `super` calls and other instances are unaffected. */
  intercept(instance: object, bean: Definition): void {
    const { member, declaredIn } = bean.origin as MethodSource;
    const own = Object.getOwnPropertyDescriptor(instance, member);
    const method: Method = Reflect.get(instance, member) ?? declaredIn.prototype[member];
    const isAsync =
      types.isAsyncFunction(method) ||
      Reflect.getOwnMetadata('design:returntype', declaredIn.prototype, member) === Promise;
    const value = (...args: unknown[]): unknown => {
      if (bean.source.kind === 'stub') return isAsync ? Promise.resolve(bean.source.value) : bean.source.value;
      return this.once(bean, isAsync, () => method.apply(instance, args));
    };
    Object.defineProperty(instance, member, { value, configurable: true, writable: true });
    this.restorers.push(() =>
      own ? Object.defineProperty(instance, member, own) : Reflect.deleteProperty(instance, member),
    );
  }

  /** Call when no bean method is running. */
  rest(): void {
    this.asyncCaller.disable();
  }

  restore(): void {
    for (const restore of this.restorers.splice(0).reverse()) restore();
  }

  private once(bean: Definition, isAsync: boolean, run: () => unknown): unknown {
    const outer = this.caller;
    const caller = outer ?? this.asyncCaller.getStore();
    if (caller) {
      const cycle = this.waitingPath(bean, caller, new Set());
      if (cycle) throw circular(cycle, bean);
      this.callees.set(caller, (this.callees.get(caller) ?? new Set()).add(bean));
    }
    if (this.results.has(bean)) return this.results.get(bean);
    this.caller = bean;
    try {
      const result = isAsync ? this.asyncCaller.run(bean, run) : run();
      this.results.set(bean, result);
      const finish = (): void => {
        this.finished.add(bean);
        this.called.add(bean);
      };
      if (result instanceof Promise) result.then(finish, finish);
      else finish();
      return result;
    } finally {
      this.caller = outer;
    }
  }

  /** The unfinished methods through which one waits for another. Under `Promise.all`, they are not on one stack. */
  private waitingPath(from: Definition, to: Definition, visited: Set<Definition>): Definition[] | undefined {
    if (this.finished.has(from) || visited.has(from)) return undefined;
    if (from === to) return [from];
    visited.add(from);
    for (const callee of this.callees.get(from) ?? []) {
      const rest = this.waitingPath(callee, to, visited);
      if (rest) return [from, ...rest];
    }
    return undefined;
  }
}
