import type { Member } from './annotations.js';
import { postConstructs, preDestroys } from './decorators.js';
import type { Definition } from './definitions.js';
import { ContextError } from './errors.js';
import { classOf } from './token.js';

export interface Hook {
  /** Such as `Pool.open()`. */
  readonly site: string;
  run(): unknown;
}

/** A bean's start hooks, base classes first, and its stop hooks, base classes last. */
export function hooksOf(
  bean: Definition,
  instance: object,
  hasStarted: boolean = true,
): { start: Hook[]; stop: Hook[] } {
  const type = classOf(instance);
  const start = type ? postConstructs.members(type).map((use) => use.member) : [];
  // A @PreDestroy method may count on what @PostConstruct did.
  const stop = type && (hasStarted || start.length === 0) ? preDestroys.members(type).map((use) => use.member) : [];
  stop.reverse();
  if (bean.source.kind === 'method') {
    const { initMethod, destroyMethod } = bean.source.options;
    const inferred = ['close', Symbol.asyncDispose].find(
      (member) => typeof Reflect.get(instance, member) === 'function',
    );
    const destroy = destroyMethod ?? (stop.length === 0 && inferred);
    if (initMethod) start.push(initMethod);
    if (destroy) stop.push(destroy);
  }
  const toHook = (member: Member): Hook => {
    const site = `${type?.name ?? String(bean.name)}.${String(member)}()`;
    const method: unknown = Reflect.get(instance, member);
    if (typeof method === 'function') return { site, run: () => method.call(instance) };
    throw new ContextError('INVALID_COMPONENT', `${bean.label} names ${site} as a hook, and there is no such method.`);
  };
  return { start: [...new Set(start)].map(toHook), stop: [...new Set(stop)].map(toHook) };
}
