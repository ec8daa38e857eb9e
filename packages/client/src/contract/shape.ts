import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { PayloadType } from '../conversion/index.js';
import type { Class } from '../conversion/payload-type.js';

/** What a contract's payload or reply must be: a Standard Schema, a class, or `[Order]` for a list. */
export type Shape = StandardSchemaV1 | PayloadType;

/** What stands for `String`, `Number` and `Boolean` in a payload. `Object` says nothing. */
export type Unboxed<T> = [T] extends [InstanceType<StringConstructor>]
  ? string
  : [T] extends [InstanceType<NumberConstructor>]
    ? number
    : [T] extends [InstanceType<BooleanConstructor>]
      ? boolean
      : [keyof T, keyof InstanceType<ObjectConstructor>] extends [keyof InstanceType<ObjectConstructor>, keyof T]
        ? unknown
        : T;

/** An instance, or a plain object with its fields. */
type Fields<T> = T extends Date | URL | Uint8Array | Iterable<unknown> | number | boolean
  ? T
  : unknown extends T
    ? unknown
    : { [Key in keyof T as IsMethod<T[Key]> extends true ? never : Key]: T[Key] };

type IsMethod<T> = unknown extends T ? false : [T] extends [(...values: never[]) => unknown] ? true : false;

/** What a sender gives for a shape. */
export type Written<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferInput<S>
  : S extends readonly [Class<infer Item>]
    ? readonly Fields<Unboxed<Item>>[]
    : S extends Class<infer Instance>
      ? Fields<Unboxed<Instance>>
      : never;

/** What a receiver gets for a shape. */
export type Read<S> = S extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<S>
  : S extends readonly [Class<infer Item>]
    ? Unboxed<Item>[]
    : S extends Class<infer Instance>
      ? Unboxed<Instance>
      : never;

/** Some libraries' schemas are functions or classes, so this is asked first. */
export function isSchema(value: unknown): value is StandardSchemaV1 {
  return Object(value) === value && '~standard' in (value as object);
}

export function isShape(value: unknown): value is Shape {
  const type: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
  return isSchema(value) || (typeof type === 'function' && type.prototype !== undefined && !isSchema(type));
}

/** A shape, as the options of a handler name it. */
export function typeAndSchemaOf(shape: Shape): { type?: PayloadType; schema?: StandardSchemaV1 } {
  return isSchema(shape) ? { schema: shape } : { type: shape };
}
