import { isDate } from '#conventions';

/** Any class, abstract ones included. */
export type Class<T = unknown> = abstract new (...parameters: never[]) => T;

/**
 * What a body is converted to: a class; `String`, `Number`, `Boolean`, `Buffer`, `Array`, `Map`, `Set` or `Object`;
 * or `[Order]` for a list of orders.
 */
export type PayloadType<T = unknown> = Class<T> | readonly [Class<T extends readonly (infer Item)[] ? Item : unknown>];

const declaredIds = new WeakMap<Class, string>();
const classesById = new Map<string, Class[]>();

/**
 * Gives a class the `__TypeId__` that its messages carry, in place of its name. Subclasses do not inherit it.
 *
 * @example
 * ```ts
 * \@MessageType('com.example.Order')
 * class Order {}
 * ```
 */
export function MessageType(id: string): (target: Class) => void {
  if (typeof id !== 'string' || id === '') {
    throw new TypeError("@MessageType needs a type id, as in @MessageType('com.example.Order').");
  }
  return (target: Class): void => {
    declaredIds.set(target, id);
    declareTypeId(id, target);
  };
}

/** Lets a `__TypeId__` header select the class by `id`, in any application of this process. */
export function declareTypeId(id: string, type: Class): void {
  classesById.set(id, [...new Set([...(classesById.get(id) ?? []), type])]);
}

/** The `__TypeId__` of a class: what `@MessageType` says, or else its name. */
export function typeIdOf(type: Class): string {
  return declaredIds.get(type) ?? type.name;
}

export function classesDeclaredAs(id: string): readonly Class[] | undefined {
  return classesById.get(id);
}

export function isList(type: PayloadType | undefined): type is readonly [Class] {
  return Array.isArray(type);
}

const BUILT_IN = new Set<unknown>([
  Object,
  String,
  Number,
  Boolean,
  BigInt,
  Date,
  URL,
  Buffer,
  Uint8Array,
  Array,
  Map,
  Set,
]);

export function isUserClass(type: unknown): type is Class {
  return typeof type === 'function' && !BUILT_IN.has(type);
}

/** Asks the prototype, since `constructor` may be an ordinary key of the data. */
export function userClassOf(value: unknown): Class | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const prototype = Object.getPrototypeOf(value);
  // Comparing with Object.prototype alone would miss the plain objects of another realm, such as Jest's.
  if (prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null)
    return undefined;
  return isUserClass(prototype.constructor) && !isForeignDate(value, prototype) ? prototype.constructor : undefined;
}

function isForeignDate(value: object, prototype: object): boolean {
  return prototype.constructor.name === 'Date' && isDate(value);
}
