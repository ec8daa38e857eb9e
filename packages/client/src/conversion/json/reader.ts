import { type ClassConstructor, plainToInstance, TransformationType } from 'class-transformer';
import { messageOf } from '../../errors.js';
import { FieldError, mapItems, within } from '../field-path.js';
import type { Class } from '../payload-type.js';
import { mustBeString } from '../validation.js';
import { applyTransforms, ClassPlan, type Field, type Slot, TRANSFORM_OPTIONS } from './class-plan.js';
import { Copier, type Json, type Step } from './copier.js';
import { isDateParts } from './dates.js';
import { mismatch } from './mismatch.js';
import { type Convert, isRecord, LostDigitsError, refuseRounding, SCALARS, toBigInt, toNumber } from './scalars.js';
import { RESPELLERS, type Respell } from './spelling.js';

const { PLAIN_TO_CLASS } = TransformationType;
const unchanged: Convert = (value: unknown): unknown => value;
const readers = new WeakMap<Class, Convert>();

/** Turns parsed JSON into what a slot declares, as class-transformer would, and refuses JSON of another shape. */
export function slotReader(slot: Slot): Convert {
  const { collection } = slot;
  const one = itemReader(slot);
  if (collection === 'none') return (value: unknown): unknown => (value === null ? null : one(value));
  const isList = (value: unknown): value is unknown[] =>
    Array.isArray(value) && !(slot.type === Date && isDateParts(value));
  const any = (value: unknown): unknown => {
    if (value === null || value === undefined) return value;
    if (isList(value)) return mapItems(value, any);
    if (value instanceof Set) return new Set(mapItems([...value], any));
    return value instanceof Map ? readMap(value, any) : one(value);
  };
  if (collection === undefined) return any;
  return (value: unknown): unknown => {
    if (value === null) return null;
    if (collection === Map) return readMap(value, any);
    const items = value instanceof Set ? [...value] : value;
    if (!Array.isArray(items)) throw mismatch(value, 'a list');
    if (!isList(items)) throw new FieldError('is one date, and cannot be read as a list of them');
    return collection === Array ? mapItems(items, any) : collect(collection, mapItems(items, any));
  };
}

function collect(type: Class, items: unknown[]): unknown {
  const collection = new (type as ClassConstructor<Set<unknown> | unknown[]>)();
  for (const item of items) {
    if (collection instanceof Set) collection.add(item);
    else collection.push(item);
  }
  return collection;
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
  if (!discriminator) return type && type !== Object ? typeReader(type as Class) : unchanged;
  const { property, subTypes } = discriminator;
  return (value: unknown): unknown => {
    if (!isRecord(value)) throw mismatch(value, 'an object');
    const chosen = subTypes.find(({ name }) => name === value[property])?.value ?? type;
    if (!keepDiscriminator) delete value[property];
    return itemReader({ type: chosen })(value);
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
  const plan = new ClassPlan(type, PLAIN_TO_CLASS);
  const { exposedKeys, exposedOnly } = plan;
  let sample: Json;
  const copier = new Copier<Json>((key) => {
    const field = plan.field(key);
    const assigned = !field.skipped && isAssignable(sample, field.property);
    return { to: assigned ? field.property : undefined, convert: fieldReader(type, field) };
  });
  return (source: unknown): unknown => {
    if (!isRecord(source)) throw mismatch(source, `an instance of ${type.name}`);
    sample ??= firstInstance(type);
    const instance = new type();
    if (!exposedOnly) copier.copyAll(source, instance, instance);
    for (const key of exposedKeys) {
      if (!Object.hasOwn(source, key)) keepDefault(instance, copier.step(key).to);
      else if (exposedOnly) copier.copyKey(key, source, instance, instance);
    }
    return instance;
  };
}

function firstInstance(type: ClassConstructor<Json>): Json {
  try {
    return new type();
  } catch (cause) {
    const cure = 'Make its parameters optional, since the fields are set afterwards';
    throw new FieldError(`needs new ${type.name}() without arguments, which threw: ${messageOf(cause)}. ${cure}`, {
      cause,
    });
  }
}

/** class-transformer gives an instance every exposed key, if only with `undefined`. */
function keepDefault(instance: Json, property: string | undefined): void {
  if (property === undefined) return;
  const initial = instance[property];
  instance[property] = initial;
}

function fieldReader(owner: ClassConstructor<Json>, field: Field): Step<Json>['convert'] {
  const typed = typedReader(field);
  if (field.transforms.length === 0) return typed ?? untypedReader(owner, field);
  return (value: unknown, source: Json, instance: Json): unknown => {
    let converted: unknown;
    try {
      converted = typed ? typed(value, source, instance) : value;
    } catch (error) {
      if (!(error instanceof FieldError) || error.path.length > 0 || error instanceof LostDigitsError) throw error;
      if (field.type === Date) {
        // class-transformer would guess, in the machine's zone. The transform may know the format.
        const date = applyTransforms(field, value, source, PLAIN_TO_CLASS);
        if (date instanceof Date && !Number.isNaN(date.getTime())) return date;
        throw error;
      }
      // The transform may be what gives the value its declared shape, so class-transformer's looser rules decide.
      // The view has one key of its own, and still shows the others to the transform.
      const view: Json = Object.create(source, { [field.name]: { value, enumerable: true } });
      return plainToInstance(owner, view, TRANSFORM_OPTIONS)[field.property];
    }
    return applyTransforms(field, converted, source, PLAIN_TO_CLASS);
  };
}

function typedReader(field: Field): Step<Json>['convert'] | undefined {
  const { typeFor, property, name } = field;
  if (!typeFor) return field.type || field.collection || field.discriminator ? keyReader(field, name) : undefined;
  return (value: unknown, object: Json, newObject: Json): unknown =>
    keyReader({ ...field, type: typeFor({ newObject, object, property }) }, name)(value, object);
}

/** Reads a slot whose value is at `key` of an object of the document. */
export function keyReader(slot: Slot, key: string): (value: unknown, holder: object) => unknown {
  const read = slotReader(slot);
  const respell = RESPELLERS.get(slot.type);
  return respell ? (value: unknown, holder: object): unknown => read(respell(value, holder, key)) : read;
}

/** A numeral is parsed as whatever holds it, which emitted metadata may show to be the wrong type for the field. */
function untypedReader(owner: Class, { property, name }: Field): Step<Json>['convert'] {
  const declared = Reflect.getMetadata('design:type', owner.prototype, property);
  if (declared === BigInt) return (value: unknown): unknown => (value === null ? null : toBigInt(value));
  if (declared === Number) {
    return (value: unknown): unknown => {
      if (typeof value === 'string') refuseRounding(value);
      return typeof value === 'bigint' ? toNumber(value) : value;
    };
  }
  if (declared !== String) return unchanged;
  const respell = RESPELLERS.get(String) as Respell;
  const refusesNumbers = mustBeString(owner, property);
  return (value: unknown, source: Json): unknown => {
    const isDigits = typeof value === 'bigint' || (typeof value === 'number' && !refusesNumbers);
    return isDigits ? String(respell(value, source, name)) : value;
  };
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
