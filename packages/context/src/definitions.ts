import { checkDecoratorPlaces, type Member, siteOf } from './annotations.js';
import { type BeanOptions, beanMethods, components, primaries, qualifiers } from './decorators.js';
import { constructorDependencies, type Dependency, parameterDependencies } from './dependencies.js';
import { ContextError } from './errors.js';
import { type Class, classOf, isClass, type Token } from './token.js';

/** Objects by token, as a `Map`, a list of pairs or, for names alone, a record. */
export type Instances = Iterable<readonly [Token, unknown]> | Readonly<Record<string, unknown>>;

/** A bean that the framework supplies unless the application has its own. `create` is called on each use. */
export interface BuiltIn {
  name: string;
  type: Class;
  /** Further tokens that it answers to. Its base classes are not among them by themselves. */
  aliases?: readonly Token[];
  primary?: boolean;
  create(): unknown;
}

export interface MethodSource {
  kind: 'method';
  owner: Definition;
  declaredIn: Class;
  member: Member;
  options: BeanOptions;
}

/** Where a bean comes from. */
export type Source =
  | { kind: 'component'; type: Class }
  | MethodSource
  | { kind: 'instance'; value: unknown }
  | { kind: 'stub'; value: unknown }
  | { kind: 'builtIn'; create(): unknown };

export interface Definition {
  /** The identifier of its binding in inversify. */
  readonly id: symbol;
  readonly name: string | symbol;
  /** How errors refer to it: `Checkout`, or `Topology.orders()`. */
  readonly label: string;
  readonly aliases: readonly Token[];
  /** A bean method's is the declared one, if any, until the method has run. */
  type?: Class;
  primary: boolean;
  source: Source;
  /** The method that declares it, even if a stub has become its source. */
  readonly origin?: MethodSource;
}

export function defineComponent(component: unknown, index: number): Definition {
  if (typeof component === 'object' && component !== null && classOf(component) && !Array.isArray(component))
    return defineValue('instance', classOf(component) as Class, component);
  if (!isClass(component))
    throw new ContextError(
      'INVALID_COMPONENT',
      `components[${index}] is ${component === undefined ? 'undefined' : 'not a class'}. ` +
        'List classes or their instances, and check for a wrong or circular import, or a decorator without parentheses.',
    );
  return { ...identify(component), type: component, source: { kind: 'component', type: component } };
}

export function defineValue(kind: 'instance' | 'stub', token: Token, value: unknown): Definition {
  const source = { kind, value };
  if (typeof token !== 'function') return { ...named(token, String(token)), type: classOf(value), source };
  return { ...identify(token), type: value instanceof token ? classOf(value) : token, source };
}

export function defineBuiltIn({ name, type, aliases = [], primary = false, create }: BuiltIn): Definition {
  return { ...named(name, name), type, aliases, primary, source: { kind: 'builtIn', create } };
}

export function defineBeanMethods(owner: Definition): Definition[] {
  const { type } = owner;
  if (!type) return [];
  checkDecoratorPlaces(type);
  return beanMethods.members(type).map(({ owner: declaredIn, member, value: options }) => {
    const returned: unknown = Reflect.getOwnMetadata('design:returntype', declaredIn.prototype, member);
    const origin: MethodSource = { kind: 'method', owner, declaredIn, member, options };
    const isTelling = isClass(returned) && ![Object, Promise, Array, Function].includes(returned as never);
    return {
      ...named(options.name ?? qualifiers.at(declaredIn, member) ?? member, siteOf(type, member)),
      type: options.type ?? (isTelling ? returned : undefined),
      primary: primaries.at(declaredIn, member) ?? false,
      source: origin,
      origin,
    };
  });
}

/** What must be at hand to call a bean's constructor or method. */
export function argumentsOf({ source }: Definition): Dependency[] {
  if (source.kind === 'component') return constructorDependencies(source.type);
  return source.kind === 'method' ? parameterDependencies(source.declaredIn, source.member) : [];
}

export function entriesOf(instances: Instances = []): (readonly [Token, unknown])[] {
  const entries = Symbol.iterator in instances ? [...instances] : Object.entries(instances);
  if (entries.every((entry) => Array.isArray(entry) && entry.length === 2)) return entries;
  throw new ContextError(
    'INVALID_COMPONENT',
    'Instances and stubs are [token, object] pairs, as in [[Database, database]]. An object alone goes in `components`.',
  );
}

function identify(type: Class): Omit<Definition, 'source'> {
  // As in Spring, a name that starts with two capitals, such as URLSigner, stays as it is.
  const fallback = type.name.replace(/^[A-Z](?![A-Z])/, (initial) => initial.toLowerCase());
  const name = components.at(type)?.name ?? qualifiers.at(type) ?? fallback;
  return { ...named(name, type.name), primary: primaries.at(type) ?? false };
}

function named(name: string | symbol, label: string): Omit<Definition, 'source'> {
  return { id: Symbol(label), name, label, aliases: [], primary: false };
}
