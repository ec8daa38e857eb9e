import { type Member, NO_METADATA, parameterTypes, siteOf } from './annotations.js';
import { autowired, qualifiers, values } from './decorators.js';
import { ContextError } from './errors.js';
import { type Class, isClass, lineage, type Token } from './token.js';
import { isValueType, type SettingDependency } from './values.js';

/** A place that wants a bean. With neither a token nor a name, it is an optional parameter that gets nothing. */
export interface BeanDependency {
  readonly site: string;
  readonly token?: Token;
  readonly name?: string | symbol;
  /** A property's name, which settles a tie between beans. */
  readonly property?: Member;
  readonly optional?: boolean;
}

export type Dependency = BeanDependency | SettingDependency;

/** A property, or a method with `@Autowired`, that is injected once the object exists. */
export interface InjectedMember {
  readonly member: Member;
  readonly isMethod: boolean;
  readonly dependencies: readonly Dependency[];
}

const NOT_BEAN_TYPES = new Set<unknown>([Object, Function, Promise, Symbol]);

export function requestFor(token: Token): BeanDependency {
  return { site: `get(${typeof token === 'function' ? token.name : String(token)})`, token };
}

export function constructorDependencies(type: Class): Dependency[] {
  for (const owner of lineage(type)) {
    if (parameterTypes(owner) || decoratedParameters(owner).length > 0) return parameterDependencies(owner);
    const source = Function.prototype.toString.call(owner);
    // Built-in bases, such as EventEmitter and Map, need no arguments.
    if (owner !== type && !source.startsWith('class')) break;
    if (owner.length > 0) return parameterDependencies(owner);
    if (/\bconstructor\s*\(/.test(source) && !/\bsuper\(\.\.\.arg/.test(source)) break;
  }
  return [];
}

export function parameterDependencies(owner: Class, member?: Member): Dependency[] {
  const types = parameterTypes(owner, member);
  // A function's length stops at its first parameter with a default value.
  const required: number = member === undefined ? owner.length : owner.prototype[member].length;
  const count = Math.max(types?.length ?? required, ...decoratedParameters(owner, member).map((index) => index + 1));
  return Array.from({ length: count }, (_, index) => {
    const site = siteOf(owner, member, index);
    const dependency = dependencyAt(site, types?.[index], owner, member, index);
    const isDecorated = autowired.at(owner, member, index) ?? qualifiers.at(owner, member, index);
    if (index >= required && isDecorated === undefined) return { site, ...dependency, optional: true };
    if (dependency) return dependency;
    throw untyped(site, types !== undefined, member === undefined ? owner : undefined);
  });
}

/** With `instance`, a property's initial value stands in for a type that the compiler did not record. */
export function injectedMembers(type: Class, instance?: object): InjectedMember[] {
  const owners = new Map<Member, Class>();
  for (const { member, owner } of [autowired, values, qualifiers].flatMap((each) => [...each.members(type)])) {
    const known = owners.get(member);
    const isInjected = !isMethod(owner, member) || autowired.at(owner, member) !== undefined;
    if (isInjected && (!known || owner.prototype instanceof known)) owners.set(member, owner);
  }
  return [...owners].map(([member, owner]) => {
    if (isMethod(owner, member)) return { member, isMethod: true, dependencies: parameterDependencies(owner, member) };
    const site = siteOf(type, member, undefined, false);
    const recorded: unknown = Reflect.getOwnMetadata('design:type', owner.prototype, member);
    const initial: unknown = instance && Reflect.get(instance, member)?.constructor;
    const declared = (recorded ?? Object) === Object && isValueType(initial) ? initial : recorded;
    const dependency = dependencyAt(site, declared, owner, member);
    if (!dependency) throw untyped(site, recorded !== undefined);
    return { member, isMethod: false, dependencies: [{ ...dependency, property: member }] };
  });
}

function dependencyAt(
  site: string,
  declared: unknown,
  owner: Class,
  member?: Member,
  parameter?: number,
): Dependency | undefined {
  const setting = values.at(owner, member, parameter);
  if (setting) return { site, expression: setting.expression, type: setting.type ?? declared };
  const { token: given, required = true } = autowired.at(owner, member, parameter) ?? {};
  const explicit = typeof given === 'function' && !isClass(given) ? given() : given;
  const isBeanType = isClass(declared) && !NOT_BEAN_TYPES.has(declared) && !isValueType(declared);
  const token = explicit ?? (isBeanType ? declared : undefined);
  const name = qualifiers.at(owner, member, parameter);
  return token === undefined && name === undefined ? undefined : { site, token, name, optional: !required };
}

function decoratedParameters(owner: Class, member?: Member): number[] {
  return [autowired, qualifiers, values]
    .flatMap((each) => [...each.own(owner)])
    .flatMap((use) => (use.member === member && use.parameter !== undefined ? [use.parameter] : []));
}

function isMethod(owner: Class, member: Member): boolean {
  return typeof Object.getOwnPropertyDescriptor(owner.prototype, member)?.value === 'function';
}

function untyped(site: string, hasMetadata: boolean, constructed?: Class): ContextError {
  const undecorated = constructed ? `, or ${constructed.name} lacks @Component()` : '';
  const cause = hasMetadata
    ? 'its type is an interface, a union, a primitive, or a class that is imported with `import type` or in a cycle'
    : NO_METADATA + undecorated;
  return new ContextError(
    'MISSING_METADATA',
    `${site} does not say which bean it wants: ${cause}. ` +
      "Add @Autowired(TheClass), @Qualifier('beanName') or @Value('${key}') to it.",
  );
}
