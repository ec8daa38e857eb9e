import 'reflect-metadata';
import { ContextError } from './errors.js';
import { type Class, lineage } from './token.js';

export type Member = string | symbol;

/** One use of a decorator. */
export interface Annotated<T> {
  /** The class whose body has the decorator. */
  readonly owner: Class;
  /** Absent on the class itself and on its constructor's parameters. */
  readonly member?: Member;
  readonly parameter?: number;
  readonly value: T;
}

export type Place = 'class' | 'method' | 'property' | 'parameter';
export type Decorator = (target: object, member?: Member, detail?: number | PropertyDescriptor) => void;

const misplaced = new WeakMap<Class, string>();
/** For each class that has a decorator: its methods as the decorators saw them, before any later one wrapped them. */
const annotated = new WeakMap<Class, [Member | undefined, unknown][]>();

/** A kind of decorator, and the record of where it was used. Decorators only record: mistakes surface at start-up. */
export class Annotation<T> {
  private readonly uses = new WeakMap<Class, Annotated<T>[]>();

  constructor(private readonly places: readonly Place[]) {}

  decorator(name: string, value: T): Decorator {
    const decorate = (target: object, member?: Member, detail?: number | PropertyDescriptor): void => {
      if (typeof member === 'object') throw standardDecorators(name);
      const owner = (typeof target === 'function' ? target : target.constructor) as Class;
      const parameter = typeof detail === 'number' ? detail : undefined;
      const place = placeOf(member, detail);
      const isStatic = member !== undefined && target === owner;
      annotated.set(owner, [...(annotated.get(owner) ?? []), [member, Object(detail).value]]);
      if (isStatic || !this.places.includes(place)) {
        const found = `${siteOf(owner, member, parameter, place !== 'property')} is a${isStatic ? ' static' : ''} ${place}`;
        const cure = isStatic ? 'Remove `static`' : `It belongs on a ${this.places.join(' or a ')}`;
        misplaced.set(owner, `${found} and cannot have @${name}. ${cure}.`);
        return;
      }
      const uses = this.uses.get(owner) ?? [];
      this.uses.set(owner, uses);
      uses.push({ owner, member, parameter, value });
    };
    // After `@Bean` without parentheses, this function is taken for the member's descriptor, and would silently do nothing.
    return Object.defineProperty(decorate, 'enumerable', {
      get(): never {
        throw new ContextError('INVALID_COMPONENT', `@${name} needs parentheses. Write @${name}().`);
      },
    });
  }

  /** The uses in the body of this very class. */
  own(type: Class): readonly Annotated<T>[] {
    return this.uses.get(type) ?? [];
  }

  at(type: Class, member?: Member, parameter?: number): T | undefined {
    return this.own(type).find((use) => use.member === member && use.parameter === parameter)?.value;
  }

  /** The uses on methods and properties, base classes first. A member that is decorated again counts once. */
  members(type: Class): (Annotated<T> & { member: Member })[] {
    let found: (Annotated<T> & { member: Member })[] = [];
    for (const owner of lineage(type).reverse()) {
      const own = this.own(owner).filter(
        (use): use is Annotated<T> & { member: Member } => use.member !== undefined && use.parameter === undefined,
      );
      const replaced = new Set(own.map((use) => use.member));
      found = [...found.filter((use) => !replaced.has(use.member)), ...own];
    }
    return found;
  }
}

/** Whether a class, or one that it extends, has any of Springhare's decorators. */
export function isAnnotated(type: Class): boolean {
  return lineage(type).some((owner) => annotated.has(owner));
}

/** Every function that is or has been this method, the outermost first: overrides, wrappers and what they wrap. */
export function versionsOf(type: Class, member: Member): object[] {
  const versions = lineage(type).flatMap((owner) => [
    Object.getOwnPropertyDescriptor(owner.prototype, member)?.value,
    ...(annotated.get(owner) ?? []).flatMap(([name, method]) => (name === member ? [method] : [])),
  ]);
  return [...new Set(versions)].filter((version) => typeof version === 'function');
}

export function checkDecoratorPlaces(type: Class): void {
  for (const owner of lineage(type)) {
    const mistake = misplaced.get(owner);
    if (mistake) throw new ContextError('INVALID_COMPONENT', mistake);
  }
}

/** Names a place for an error message, such as `Topology.bindA(), parameter 1,`. */
export function siteOf(owner: Class, member?: Member, parameter?: number, isMethod = true): string {
  if (member === undefined)
    return parameter === undefined ? owner.name : `${owner.name}'s constructor, parameter ${parameter + 1},`;
  const site = `${owner.name}.${String(member)}${isMethod ? '()' : ''}`;
  return parameter === undefined ? site : `${site}, parameter ${parameter + 1},`;
}

/** The parameter types that the compiler recorded for a method or the constructor; none under tsx and esbuild. */
export function parameterTypes(owner: Class, member?: Member): unknown[] | undefined {
  return member === undefined
    ? Reflect.getOwnMetadata('design:paramtypes', owner)
    : Reflect.getOwnMetadata('design:paramtypes', owner.prototype, member);
}

export const NO_METADATA =
  'the compiler recorded no types (tsx and esbuild never do; tsc needs "emitDecoratorMetadata": true)';

function placeOf(member?: Member, detail?: number | PropertyDescriptor): Place {
  if (typeof detail === 'number') return 'parameter';
  if (member === undefined) return 'class';
  return typeof detail?.value === 'function' ? 'method' : 'property';
}

function standardDecorators(name: string): ContextError {
  return new ContextError(
    'STANDARD_DECORATORS',
    `@${name} was compiled as a standard decorator, and those cannot describe parameters or types. ` +
      'Set "experimentalDecorators": true and "emitDecoratorMetadata": true in the tsconfig.json that includes this file.',
  );
}
