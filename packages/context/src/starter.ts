import { BeanMethods } from './bean-methods.js';
import type { Request } from './bindings.js';
import { argumentsOf, type Definition } from './definitions.js';
import { type BeanDependency, type Dependency, injectedMembers } from './dependencies.js';
import { ContextError, messageOf } from './errors.js';
import { type Hook, hooksOf } from './lifecycle.js';
import { circular, trail } from './registry.js';
import { classOf } from './token.js';
import { readSetting } from './values.js';
import type { Target, Wiring } from './wiring.js';

export interface StartOptions {
  /** Starts these beans alone, with what they need. Default: all. */
  only?: (bean: Definition) => boolean;
  /** With `false`, leaves out all that need a built-in bean or one from the user's container. Default: `true`. */
  builtIns?: boolean;
  /** Awaited before each bean method and start hook. */
  beforeUserCode?: () => unknown;
}

/** Thrown past a bean that cannot start yet, to try it again when others have. */
class Postponed {
  constructor(
    readonly dependency?: BeanDependency,
    readonly path: readonly Definition[] = [],
  ) {}
}

/** An argument: what to ask inversify for, or the value itself. */
type Argument = Request | { value: unknown };

/** Starts beans one at a time, each after those that it depends on. */
export class Starter {
  /** The beans that have started, in that order. */
  readonly started = new Map<Definition, unknown>();
  readonly order: Definition[] = [];
  readonly methods = new BeanMethods();
  private readonly hooksOfStarted: Hook[][] = [];
  private readonly made = new Map<Definition, unknown>();
  private readonly starting = new Map<Definition, Promise<void>>();
  private readonly initialised = new Set<unknown>();
  private readonly choices: { dependency: BeanDependency; path: readonly Definition[]; target: Target }[] = [];
  /** Sites of optional dependencies that waited for a bean in vain. */
  private readonly forgone = new Set<string>();
  private options: StartOptions = {};
  private path: readonly Definition[] = [];

  constructor(private readonly wiring: Wiring) {}

  /** The class of an async bean shows only when it is made, so what finds no bean waits for the next round. */
  async start(options: StartOptions): Promise<void> {
    this.options = options;
    const { registry } = this.wiring;
    const selected = registry.all.filter((bean) => bean.source.kind !== 'builtIn' && (options.only?.(bean) ?? true));
    const pending = new Set([...selected.filter((bean) => !bean.type), ...selected]);
    while (pending.size > 0) {
      const before = this.made.size + this.forgone.size;
      const waiting: Postponed[] = [];
      for (const bean of pending) {
        const postponed = await this.attempt(bean, []);
        if (!postponed) pending.delete(bean);
        else if (postponed.dependency) {
          waiting.push(postponed);
          for (const prospect of registry.prospects(postponed.dependency)) pending.add(prospect);
        }
      }
      if (this.made.size + this.forgone.size > before) continue;
      if (options.builtIns === false) break;
      const { dependency, path } = waiting.find((each) => each.dependency?.optional) ?? waiting[0] ?? new Postponed();
      if (dependency?.optional) this.forgone.add(dependency.site);
      else if (dependency) throw registry.missing(dependency, path);
    }
    this.confirmChoices();
  }

  /** Starts a bean that a binding in the user's container asks for. */
  async startOnRequest(bean: Definition): Promise<unknown> {
    await this.startOnce(bean, this.path);
    return this.started.get(bean);
  }

  /** In the order in which to run them. After a failed start, a method may have opened something that never started. */
  stopHooks(): Hook[] {
    const unstarted = [...this.methods.results].filter(([bean]) => !this.started.has(bean));
    const releases = unstarted.map(([bean, result]) => ({
      site: `Closing the result of ${bean.label}`,
      run: (): Promise<void> => this.release(bean, result),
    }));
    return [...this.hooksOfStarted, ...releases].reverse().flat();
  }

  private async release(bean: Definition, result: unknown): Promise<void> {
    const instance = await Promise.resolve(result).catch(() => undefined);
    if (Object(instance) !== instance || this.initialised.has(instance)) return;
    this.initialised.add(instance);
    for (const hook of hooksOf(bean, instance as object, false).stop) await hook.run();
  }

  private async attempt(bean: Definition, path: readonly Definition[]): Promise<Postponed | undefined> {
    try {
      await this.startOnce(bean, path);
      return undefined;
    } catch (error) {
      if (error instanceof Postponed) return error;
      throw error;
    }
  }

  private async startOnce(bean: Definition, outer: readonly Definition[]): Promise<void> {
    if (this.started.has(bean)) return;
    if (outer.includes(bean)) throw circular(outer, bean);
    if (bean.source.kind === 'builtIn' && this.options.builtIns === false) throw new Postponed();
    const starting = this.starting.get(bean) ?? this.run(bean, [...outer, bean]);
    this.starting.set(bean, starting);
    await starting.finally(() => this.starting.delete(bean));
  }

  private async run(bean: Definition, path: readonly Definition[]): Promise<void> {
    if (!this.made.has(bean)) await this.make(bean, path);
    const instance = this.made.get(bean);
    const { kind } = bean.source;
    if (kind !== 'stub' && kind !== 'builtIn' && Object(instance) === instance && !this.initialised.has(instance)) {
      await this.initialise(bean, instance as object, path);
      this.initialised.add(instance);
    }
    this.started.set(bean, instance);
    this.order.push(bean);
  }

  private async make(bean: Definition, path: readonly Definition[]): Promise<void> {
    const { source } = bean;
    const { bindings, registry, methods } = this.wiring;
    const elsewhere = this.wiring.madeElsewhere(bean);
    if (source.kind === 'method') await this.startOnce(source.owner, path);
    const args = elsewhere ? [elsewhere] : await this.prepare(argumentsOf(bean), path);
    const values = await this.resolve(args, path);
    if (source.kind === 'method') await this.options.beforeUserCode?.();
    const create = (): unknown => (elsewhere ? values[0] : this.create(bean, values));
    const instance = source.kind === 'builtIn' ? await create() : await this.guard(bean.label, path, create);
    if (instance === undefined && source.kind === 'method')
      throw new ContextError(
        'INVALID_COMPONENT',
        `${bean.label} is a @Bean method and returned nothing. Return the bean.`,
      );
    bindings.singleton(bean.id, instance);
    this.made.set(bean, instance);
    registry.settleType(bean, classOf(instance));
    for (const method of methods.get(bean) ?? []) this.methods.intercept(instance as object, method);
    await this.startCalled(path);
  }

  private create({ source }: Definition, values: unknown[]): unknown {
    if (source.kind === 'component') return Reflect.construct(source.type, values);
    if (source.kind === 'builtIn') return source.create();
    if (source.kind !== 'method') return source.value;
    const owner = this.made.get(source.owner) as object;
    return Reflect.get(owner, source.member)(...values);
  }

  /** A bean that another's method called for is one of its dependencies, and so starts before it. */
  private async startCalled(path: readonly Definition[]): Promise<void> {
    const called = [...this.methods.called];
    this.methods.called.clear();
    for (const bean of called) {
      const isOwnerReady = bean.source.kind === 'method' && this.started.has(bean.source.owner);
      if (isOwnerReady && !path.includes(bean)) await this.attempt(bean, path);
    }
  }

  private async initialise(bean: Definition, instance: object, path: readonly Definition[]): Promise<void> {
    const type = classOf(instance);
    const injections: (() => unknown)[] = [];
    for (const { member, isMethod, dependencies } of type ? injectedMembers(type, instance) : []) {
      const values = await this.resolve(await this.prepare(dependencies, path), path);
      if (isMethod) injections.push(() => Reflect.get(instance, member).apply(instance, values));
      else if (values[0] !== undefined) injections.push(() => void Object.assign(instance, { [member]: values[0] }));
    }
    for (const inject of injections) await this.guard(bean.label, path, inject);
    const { start, stop } = hooksOf(bean, instance);
    if (start.length > 0) await this.options.beforeUserCode?.();
    for (const hook of start) await this.guard(hook.site, path, hook.run);
    this.hooksOfStarted.push(stop);
  }

  private async prepare(dependencies: readonly Dependency[], path: readonly Definition[]): Promise<Argument[]> {
    const args: Argument[] = [];
    for (const dependency of dependencies) {
      if ('expression' in dependency) args.push({ value: readSetting(dependency, this.wiring.settings) });
      else args.push(await this.satisfy(dependency, path));
    }
    return args;
  }

  private async satisfy(dependency: BeanDependency, path: readonly Definition[]): Promise<Argument> {
    const { registry } = this.wiring;
    const target = this.wiring.target(dependency, path);
    if (!target) {
      const mayCome = !this.forgone.has(dependency.site) && registry.prospects(dependency).length > 0;
      if (mayCome) throw new Postponed(dependency, path);
      if (!dependency.optional) throw registry.missing(dependency, path);
      return { value: undefined };
    }
    if (!('source' in target)) return target;
    await this.startOnce(target, path);
    this.choices.push({ dependency, path, target });
    return { serviceIdentifier: target.id };
  }

  private async resolve(args: readonly Argument[], path: readonly Definition[]): Promise<unknown[]> {
    const { container } = this.wiring.bindings;
    const values: unknown[] = [];
    for (const argument of args) {
      // What the user's container makes may need a built-in bean, and inversify would remember the failure for good.
      if ('isForeign' in argument && this.options.builtIns === false) throw new Postponed();
      this.path = path;
      const get = (): unknown =>
        'value' in argument ? argument.value : container.getAsync(argument.serviceIdentifier, { name: argument.name });
      values.push(await this.guard(`Injecting into ${path.at(-1)?.label}`, path, get));
    }
    return values;
  }

  private async guard(site: string, path: readonly Definition[], run: () => unknown): Promise<unknown> {
    try {
      return await run();
    } catch (cause) {
      if (cause instanceof ContextError || cause instanceof Postponed) throw cause;
      throw new ContextError('BEAN_CREATION', `${site} failed: ${messageOf(cause)}${trail(path)}`, { cause });
    }
  }

  /** Keeps the wiring from depending on the order in which async beans showed their classes. */
  private confirmChoices(): void {
    for (const { dependency, path, target } of this.choices) {
      const final = this.wiring.target(dependency, path);
      if (final === target || !final || !('source' in final)) continue;
      throw new ContextError(
        'MISSING_METADATA',
        `${dependency.site} was given another bean before ${final.label} showed its class. Write @Bean(${final.type?.name}) on ${final.label}.`,
      );
    }
  }
}
