import type { Container } from 'inversify';
import { Bindings, type Request } from './bindings.js';
import {
  argumentsOf,
  type BuiltIn,
  type Definition,
  defineBeanMethods,
  defineBuiltIn,
  defineComponent,
  defineValue,
  entriesOf,
  type Instances,
} from './definitions.js';
import { type BeanDependency, injectedMembers, requestFor } from './dependencies.js';
import { ContextError } from './errors.js';
import { circular, Registry, trail } from './registry.js';
import type { Token } from './token.js';
import { isValueType, readSetting, type SettingSource } from './values.js';

export interface WiringOptions extends SettingSource {
  /** Classes to make one instance of, and ready-made objects. */
  components?: readonly object[];
  /** Ready-made objects under tokens of your choice. */
  instances?: Instances;
  /** Objects that take the place of beans, as they are: nothing is injected into them and no hook is called. */
  stubs?: Instances;
  builtIns?: readonly BuiltIn[];
  /** An inversify container whose bindings the beans can inject, and the other way round. */
  container?: Container;
  /** Gives an object that another container has made. Beans can inject it, and nothing else is done with it. */
  outside?: (token: Token) => unknown;
}

/** A bean of the context, or a binding in the user's container. */
export type Target = Definition | Request;

/** What there is and what refers to what, all of which is known without running the application's code. */
export class Wiring {
  readonly registry = new Registry();
  readonly bindings: Bindings;
  readonly settings: SettingSource;
  /** The bean methods of each bean. */
  readonly methods = new Map<Definition, Definition[]>();

  constructor(options: WiringOptions) {
    this.bindings = new Bindings(options.container, options.outside);
    this.settings = options;
    const owners = [
      ...[...new Set(options.components)].map(defineComponent),
      ...entriesOf(options.instances).map(([token, value]) => defineValue('instance', token, value)),
    ];
    for (const owner of owners) {
      const methods = defineBeanMethods(owner);
      for (const bean of [owner, ...methods]) this.registry.add(bean);
      this.methods.set(owner, methods);
    }
    for (const builtIn of options.builtIns ?? []) this.registry.add(defineBuiltIn(builtIn));
    for (const [token, value] of entriesOf(options.stubs)) this.stub(token, value);
  }

  target(dependency: BeanDependency, path: readonly Definition[]): Target | undefined {
    try {
      const bean = this.registry.match(dependency, path.at(-1));
      return bean && bean.source.kind !== 'builtIn' ? bean : (this.bindings.foreign(dependency) ?? bean);
    } catch (error) {
      if (!(error instanceof ContextError)) throw error;
      throw new ContextError(error.code, error.message + trail(path));
    }
  }

  /** A listed class that the user's container binds is made there, by that container's rules. */
  madeElsewhere({ source }: Definition): Request | undefined {
    return source.kind === 'component' ? this.bindings.foreign({ token: source.type }) : undefined;
  }

  /** Finds every mistake that shows before a bean is made. */
  verify(): void {
    const verified = new Set<Definition>();
    const visit = (bean: Definition, outer: readonly Definition[]): void => {
      if (outer.includes(bean)) throw circular(outer, bean);
      if (verified.has(bean) || bean.source.kind === 'stub') return;
      const path = [...outer, bean];
      if (bean.source.kind === 'method') visit(bean.source.owner, path);
      const members = bean.type ? injectedMembers(bean.type).flatMap((member) => member.dependencies) : [];
      for (const dependency of [...(this.madeElsewhere(bean) ? [] : argumentsOf(bean)), ...members]) {
        if ('expression' in dependency) {
          readSetting(isValueType(dependency.type) ? dependency : { ...dependency, type: String }, this.settings);
          continue;
        }
        const target = this.target(dependency, path);
        if (target && 'source' in target) visit(target, path);
        else if (!target && !dependency.optional && this.registry.prospects(dependency).length === 0)
          throw this.registry.missing(dependency, path);
      }
      verified.add(bean);
    };
    for (const bean of this.registry.all) visit(bean, []);
  }

  private stub(token: Token, value: unknown): void {
    const replaced = this.registry.match(requestFor(token));
    if (!replaced) {
      this.registry.add({ ...defineValue('stub', token, value), primary: true });
      return;
    }
    replaced.source = { kind: 'stub', value };
  }
}
