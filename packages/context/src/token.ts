/** A class, abstract or not. */
export type Class<T = unknown> = abstract new (...args: never[]) => T;

/** What a bean is asked for by: its class, a class that it extends, or its name. */
export type Token<T = unknown> = Class<T> | string | symbol;

/** Tells a class from an arrow function, which has no prototype. */
export function isClass(value: unknown): value is Class {
  return typeof value === 'function' && value.prototype !== undefined;
}

/** The class of an object, unless it is a plain one. */
export function classOf(value: unknown): Class | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const type: unknown = Object.getPrototypeOf(value)?.constructor;
  return isClass(type) && type !== Object ? type : undefined;
}

/** A class and those that it extends, nearest first. */
export function lineage(type: Class): Class[] {
  const types: Class[] = [];
  for (let each: unknown = type; isClass(each) && each !== Object; each = Object.getPrototypeOf(each)) types.push(each);
  return types;
}

export function isSubclass(type: Class, base: Class): boolean {
  return type === base || type.prototype instanceof base;
}

export function describeToken(token: Token): string {
  if (typeof token === 'function') return `${/^[AEIO]/.test(token.name) ? 'an' : 'a'} ${token.name}`;
  return `a bean named ${typeof token === 'string' ? `'${token}'` : String(token)}`;
}
