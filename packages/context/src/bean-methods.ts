import { AsyncLocalStorage } from 'node:async_hooks';
import { types } from 'node:util';
import type { Definition, MethodSource } from './definitions.js';
import { circular } from './registry.js';

type Method = (...args: unknown[]) => unknown;

/** Runs each bean method once, whether the container calls it or another method does. */
export class BeanMethods {
  /** The beans whose methods have run and that the container has yet to start. */
  readonly called = new Set<Definition>();
  readonly #results = new Map<Definition, unknown>();
  readonly #finished = new Set<Definition>();
  readonly #restorers: (() => void)[] = [];
  #callers: readonly Definition[] | undefined;
  /** Follows the callers across `await`, where a cycle would otherwise hang. It slows all promises until disabled. */
  readonly #asyncCallers = new AsyncLocalStorage<readonly Definition[]>();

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
      return this.#once(bean, isAsync, () => method.apply(instance, args));
    };
    Object.defineProperty(instance, member, { value, configurable: true, writable: true });
    this.#restorers.push(() =>
      own ? Object.defineProperty(instance, member, own) : Reflect.deleteProperty(instance, member),
    );
  }

  /** Call when no bean method is running. */
  rest(): void {
    this.#asyncCallers.disable();
  }

  restore(): void {
    for (const restore of this.#restorers.splice(0).reverse()) restore();
  }

  #once(bean: Definition, isAsync: boolean, run: () => unknown): unknown {
    const outer = this.#callers;
    const callers = outer ?? this.#asyncCallers.getStore() ?? [];
    if (callers.includes(bean) && !this.#finished.has(bean)) throw circular(callers, bean);
    if (this.#results.has(bean)) return this.#results.get(bean);
    this.#callers = [...callers, bean];
    try {
      const result = isAsync ? this.#asyncCallers.run(this.#callers, run) : run();
      this.#results.set(bean, result);
      const finish = (): void => {
        this.#finished.add(bean);
        this.called.add(bean);
      };
      if (result instanceof Promise) result.then(finish, finish);
      else finish();
      return result;
    } finally {
      this.#callers = outer;
    }
  }
}
