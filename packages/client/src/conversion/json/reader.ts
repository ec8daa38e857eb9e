import { type ClassConstructor, plainToInstance, TransformationType } from 'class-transformer';
import { FieldError, mapItems, within } from '../field-path.js';
import type { Class } from '../payload-type.js';
import { applyTransforms, ClassPlan, type Field, type Slot, TRANSFORM_OPTIONS } from './class-plan.js';
import { type Convert, isRecord, mismatch, SCALARS, toBigInt, toNumber } from './scalars.js';

type Json = Record<string, unknown>;

interface FieldReader {
  /** Undefined for a key that must not be assigned. */
  readonly property: string | undefined;
  /** Undefined for a value that is taken as it is. */
  readonly read: ((value: unknown, source: Json) => unknown) | undefined;
  /** What a bigint becomes when there is no `read`. */
  readonly narrow: Convert | undefined;
}

const { PLAIN_TO_CLASS } = TransformationType;
const readers = new WeakMap<Class, Convert>();

/** Turns parsed JSON into what a slot declares, as class-transformer would, and refuses JSON of another shape. */
export function slotReader(slot: Slot): Convert {
  const { collection } = slot;
  const one = itemReader(slot);
  if (collection === 'none') return (value: unknown): unknown => (value === null ? null : one(value));
  const any = (value: unknown): unknown => {
    if (value === null || value === undefined) return value;
    if (Array.isArray(value)) return mapItems(value, any);
    if (value instanceof Set) return new Set(mapItems([...value], any));
    return value instanceof Map ? readMap(value, any) : one(value);
  };
  if (collection === undefined) return any;
  return (value: unknown): unknown => {
    if (value === null) return null;
    if (collection === Map) return readMap(value, any);
    const items = value instanceof Set ? [...value] : value;
    if (!Array.isArray(items)) throw mismatch(value, 'a list');
    return collection === Set ? new Set(mapItems(items, any)) : mapItems(items, any);
  };
}

function readMap(value: unknown, read: Convert): Map<unknown, unknown> {
  if (!(value instanceof Map || isRecord(value))) throw mismatch(value, 'a Map');
  const map = new Map<unknown, unknown>();
  for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
    try {
      map.set(key, read(item));
    } catch (error) {
      throw within(key, error);
    }
  }
  return map;
}

function itemReader({ type, discriminator, keepDiscriminator }: Slot): Convert {
  if (!discriminator) return type ? typeReader(type as Class) : (value: unknown): unknown => value;
  const { property, subTypes } = discriminator;
  return (value: unknown): unknown => {
    if (!isRecord(value)) throw mismatch(value, 'an object');
    const chosen = subTypes.find(({ name }) => name === value[property])?.value ?? type;
    if (!keepDiscriminator) delete value[property];
    return chosen ? typeReader(chosen as Class)(value) : value;
  };
}

/** Reads one value, never null, of a class or a scalar type. */
export function typeReader(type: Class): Convert {
  let reader = readers.get(type);
  if (!reader) {
    reader = SCALARS.get(type) ?? instanceReader(type as ClassConstructor<Json>);
    readers.set(type, reader);
  }
  return reader;
}

function instanceReader(type: ClassConstructor<Json>): Convert {
  let sample: Json;
  const plan = new ClassPlan(type, PLAIN_TO_CLASS, (field) => fieldReader(type, field, sample));
  const assign = (instance: Json, key: string, value: unknown, source: Json): void => {
    try {
      const { property, read, narrow } = plan.field(key);
      if (property === undefined) return;
      if (read) instance[property] = read(value, source);
      else instance[property] = narrow ? narrow(value) : value;
    } catch (error) {
      throw within(key, error);
    }
  };
  return (source: unknown): unknown => {
    if (!isRecord(source)) throw mismatch(source, `an instance of ${type.name}`);
    sample ??= new type();
    const instance = new type();
    if (!plan.exposedOnly) for (const key in source) assign(instance, key, source[key], source);
    for (const key of plan.exposedKeys) {
      if (!Object.hasOwn(source, key)) keepDefault(instance, plan.field(key));
      else if (plan.exposedOnly) assign(instance, key, source[key], source);
    }
    return instance;
  };
}

/** class-transformer gives an instance every exposed key, if only with `undefined`. */
function keepDefault(instance: Json, { property }: FieldReader): void {
  if (property === undefined) return;
  const initial = instance[property];
  instance[property] = initial;
}

function fieldReader(owner: ClassConstructor<Json>, field: Field, sample: Json): FieldReader {
  if (field.skipped || !isAssignable(sample, field.property)) {
    return { property: undefined, read: undefined, narrow: undefined };
  }
  const read = valueReader(owner, field);
  return { property: field.property, read, narrow: read ? undefined : integerReader(owner, field.property) };
}

function valueReader(owner: ClassConstructor<Json>, field: Field): FieldReader['read'] {
  // The view has one key of its own, and still shows the others to the user's functions.
  const byLibrary = (value: unknown, source: Json): unknown => {
    const view = Object.create(source, { [field.name]: { value, enumerable: true } });
    return plainToInstance(owner, view as Json, TRANSFORM_OPTIONS)[field.property];
  };
  if (field.dynamic) return byLibrary;
  const typed = field.type || field.collection || field.discriminator ? slotReader(field) : undefined;
  if (field.transforms.length === 0) return typed;
  return (value: unknown, source: Json): unknown => {
    let converted: unknown;
    try {
      converted = typed ? typed(value) : value;
    } catch (error) {
      // The JSON need not have the declared shape, since the transform may be what gives it that.
      if (error instanceof FieldError && error.path.length === 0) return byLibrary(value, source);
      throw error;
    }
    return applyTransforms(field, converted, source, PLAIN_TO_CLASS);
  };
}

/** A big integer is parsed as a bigint, which emitted metadata may show to be the wrong type for the field. */
function integerReader(owner: Class, property: string): Convert | undefined {
  const declared = Reflect.getMetadata('design:type', owner.prototype, property);
  if (declared === BigInt) return (value: unknown): unknown => (value === null ? null : toBigInt(value));
  if (declared !== Number && declared !== String) return undefined;
  const narrow: Convert = declared === Number ? toNumber : String;
  return (value: unknown): unknown => (typeof value === 'bigint' ? narrow(value) : value);
}

/** A message must not replace a method, and cannot set a getter. */
function isAssignable(sample: object, property: string): boolean {
  for (let holder: object | null = sample; holder; holder = Object.getPrototypeOf(holder)) {
    const descriptor = Object.getOwnPropertyDescriptor(holder, property);
    if (descriptor)
      return 'value' in descriptor ? typeof descriptor.value !== 'function' : descriptor.set !== undefined;
  }
  return true;
}
