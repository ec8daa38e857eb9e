import { types } from 'node:util';
import { TransformationType } from 'class-transformer';
import { isDate } from '#conventions';
import { FieldError, mapItems, within } from '../field-path.js';
import { type Class, isUserClass, userClassOf } from '../payload-type.js';
import { applyTransforms, ClassPlan, type Field, type Slot, transformsOf } from './class-plan.js';
import { Copier, type Json, type Step } from './copier.js';
import { toDate } from './dates.js';
import { MAX_DIGITS } from './digits.js';
import { type Kind, Marked } from './hints.js';
import { mismatch } from './mismatch.js';
import { type Convert, SCALARS } from './scalars.js';

/**
 * Who turns the JSON back into the value: the slot's own declaration, a `@Transform` further up, or nobody, in which
 * case it takes a hint.
 */
type Restorer = 'slot' | 'transform' | 'hint';

interface Visit {
  readonly writer: TreeWriter;
  readonly restorer: Restorer;
}

type FieldsWriter = (source: Json, visit: Visit) => Json;

const { CLASS_TO_PLAIN, PLAIN_TO_CLASS } = TransformationType;
const UNDECLARED: Slot = {};
const writers = new WeakMap<Class, FieldsWriter>();

function fieldsWriter(type: Class): FieldsWriter {
  const known = writers.get(type);
  if (known) return known;
  const plan = new ClassPlan(type, CLASS_TO_PLAIN);
  const { exposedKeys, exposedOnly } = plan;
  const copier = new Copier<Visit>((key) => fieldStep(type, plan.field(key)));
  const write = (source: Json, visit: Visit): Json => {
    const json: Json = {};
    if (!exposedOnly) copier.copyAll(source, json, visit);
    for (const key of exposedKeys) {
      if (exposedOnly || !Object.prototype.propertyIsEnumerable.call(source, key))
        copier.copyKey(key, source, json, visit);
    }
    return json;
  };
  writers.set(type, write);
  return write;
}

function fieldStep(owner: Class, field: Field): Step<Visit> {
  const readByTransform = transformsOf(owner, field.property, PLAIN_TO_CLASS).some(
    ({ options }) => options?.toClassOnly,
  );
  const convert = (stored: unknown, source: Json, { writer, restorer }: Visit): unknown => {
    // class-transformer calls any function that it finds, but sending an object should not run its callbacks.
    if (typeof stored === 'function' && !field.exposed) return undefined;
    let value = typeof stored === 'function' ? stored.call(source) : stored;
    if (field.transforms.length > 0) value = applyTransforms(field, value, source, CLASS_TO_PLAIN);
    return writer.write(value, field, readByTransform && restorer === 'slot' ? 'transform' : restorer);
  };
  const shortCut = (value: unknown, source: Json, visit: Visit): unknown =>
    isJsonAlready(value) ? value : convert(value, source, visit);
  return {
    to: field.skipped ? undefined : field.name,
    convert: field.type || field.transforms.length > 0 ? convert : shortCut,
  };
}

function isJsonAlready(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  return typeof value === 'string' || typeof value === 'boolean';
}

/** Turns one payload into a tree for JSON.stringify, as class-transformer would, and refuses what would be lost. */
export class TreeWriter {
  /** How many `Marked` values the tree holds. */
  marks = 0;
  private readonly ancestors: object[] = [];

  constructor(private readonly maxDepth: number) {}

  /** `nested` is true for the items of the slot's collection. */
  write(value: unknown, slot: Slot, restorer: Restorer, nested: boolean = false): unknown {
    if (value === null || value === undefined) return value;
    if (typeof value === 'object') {
      if (Array.isArray(value)) return this.writeCollection(value, slot, restorer, nested);
      const { constructor: maker, toJSON } = value as Json;
      // The two common cases, which need none of the questions below.
      if (toJSON === undefined && !slot.discriminator) {
        const fields = maker === slot.type ? writers.get(maker as Class) : undefined;
        if (fields || (maker === Object && !slot.type && !(Symbol.iterator in value))) {
          this.enter(value);
          const json = fields
            ? fields(value as Json, { writer: this, restorer })
            : this.writeKeys(value as Json, restorer);
          this.ancestors.pop();
          return json;
        }
      }
      if (value instanceof Set || value instanceof Map) return this.writeCollection(value, slot, restorer, nested);
    }
    const scalar = slot.type === undefined ? undefined : SCALARS.get(slot.type);
    if (scalar) return this.writeScalar(coerce(value, slot.type, scalar), restorer === 'hint');
    if (typeof value === 'object' && !isScalarObject(value)) return this.writeObject(value, slot, restorer);
    const transformed = restorer === 'transform' || (slot as Field).transforms?.length > 0;
    if (slot.type && !transformed) throw mismatch(value, `an instance of ${(slot.type as Class).name}`);
    return this.writeScalar(value, restorer !== 'transform');
  }

  private mark(kind: Kind, json: unknown, needed: boolean): unknown {
    if (!needed) return json;
    this.marks++;
    return new Marked(kind, json);
  }

  private writeScalar(value: unknown, hinted: boolean): unknown {
    if (isJsonAlready(value)) return value;
    if (typeof value === 'number') {
      if (!Number.isFinite(value)) return this.mark('NonFinite', String(value), hinted);
      // Below 1e21 it is written without an exponent, and would be read as a bigint.
      return this.mark('Double', value, hinted && Math.abs(value) < 1e21);
    }
    if (isDate(value)) return this.mark('Date', toDate(value).toISOString(), hinted);
    if (typeof value === 'bigint') return this.mark('BigInt', digitsOf(value), hinted);
    if (value instanceof URL) return this.mark('URL', value.href, hinted);
    if (!(value instanceof Uint8Array)) throw new FieldError(`is a ${typeof value}, which JSON cannot carry`);
    const base64 = Buffer.from(value.buffer, value.byteOffset, value.length).toString('base64');
    return this.mark(Buffer.isBuffer(value) ? 'Buffer' : 'Uint8Array', base64, hinted);
  }

  private enter(value: object): void {
    if (this.ancestors.includes(value))
      throw new FieldError('refers back to an object that holds it, a circular reference');
    if (this.ancestors.push(value) > this.maxDepth) {
      throw new FieldError(`nests deeper than the limit of ${this.maxDepth} levels (maxPayloadDepth)`);
    }
  }

  private writeCollection(
    value: unknown[] | Set<unknown> | Map<unknown, unknown>,
    slot: Slot,
    restorer: Restorer,
    nested: boolean,
  ): unknown {
    this.enter(value);
    const writeItem = (item: unknown): unknown => this.write(item, slot, restorer, true);
    const declared = restorer === 'slot' && !nested ? slot.collection : undefined;
    const hinted = restorer !== 'transform';
    let tree: unknown;
    if (Array.isArray(value)) tree = mapItems(value, writeItem);
    else if (value instanceof Set) {
      const isSet = typeof declared === 'function' && value instanceof declared;
      tree = this.mark('Set', mapItems([...value], writeItem), hinted && !isSet);
    } else {
      const kind = mapKindOf(value);
      tree = this.mark(kind, writeEntries(value, writeItem), hinted && (declared !== Map || kind !== 'Map'));
    }
    this.ancestors.pop();
    return tree;
  }

  private writeObject(value: object, slot: Slot, restorer: Restorer): unknown {
    this.enter(value);
    const actual = userClassOf(value);
    const { toJSON } = value as { toJSON?: unknown };
    const source = typeof toJSON === 'function' ? toJSON.call(value) : value;
    let tree: unknown;
    if (
      source !== value &&
      (typeof source !== 'object' || source === null || userClassOf(source) || !isPlain(source))
    ) {
      tree = this.writeReplacement(source, slot, restorer);
    } else {
      if (source === value && Object.getPrototypeOf(value) !== Object.prototype) refuseOpaque(value);
      const subType = slot.discriminator?.subTypes.find((candidate) => candidate.value === actual);
      const declared = (subType?.value ?? slot.type) as Class | undefined;
      // A subclass's own decorators apply, or the fields that it excludes would be sent.
      const type = source !== value ? undefined : !declared || value instanceof declared ? actual : declared;
      const inner = restorer === 'slot' && type !== declared ? 'hint' : restorer;
      const json = isUserClass(type)
        ? fieldsWriter(type)(source, { writer: this, restorer: inner })
        : this.writeKeys(source, inner);
      tree = subType && slot.discriminator ? { ...json, [slot.discriminator.property]: subType.name } : json;
    }
    this.ancestors.pop();
    return tree;
  }

  /** What `toJSON` gave in place of an object's fields. */
  private writeReplacement(source: unknown, slot: Slot, restorer: Restorer): unknown {
    try {
      return this.write(source, slot, restorer, true);
    } catch (error) {
      if (error instanceof FieldError && error.path.length === 0)
        error.message += ', once its toJSON has run. Read it back with a @Transform, or send that value itself';
      throw error;
    }
  }

  /** Gives `source` itself if it needs no change, since copying a large dictionary costs more than writing it. */
  private writeKeys(source: Json, restorer: Restorer): Json {
    let json = source;
    for (const key of Object.keys(source)) {
      try {
        const value = source[key];
        if (isJsonAlready(value)) continue;
        const written = typeof value === 'function' ? undefined : this.write(value, UNDECLARED, restorer);
        if (written === value) continue;
        // Spreading makes `__proto__` an own key, which is then safe to assign.
        if (json === source) json = { ...source };
        json[key] = written;
      } catch (error) {
        throw within(key, error);
      }
    }
    return json;
  }
}

/** An object in a field of a scalar type, such as an ObjectId declared as a String, converts itself. */
function coerce(value: unknown, type: unknown, scalar: Convert): unknown {
  if (typeof value !== 'object' || isScalarObject(value as object)) return scalar(value);
  return scalar(type === String ? String(value) : (value as object).valueOf());
}

function isScalarObject(value: object): boolean {
  return isDate(value) || value instanceof Uint8Array || value instanceof URL;
}

function isPlain(value: object): boolean {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** These keep their state where no key shows it, and would arrive as `{}`. */
function refuseOpaque(value: object): void {
  if (isPlain(value)) return;
  const builtIn = Object.prototype.toString.call(value).slice(8, -1);
  if (builtIn in globalThis || types.isGeneratorObject(value) || Symbol.iterator in value) {
    const cure = builtIn === 'Promise' ? 'Await it first' : 'Convert it first, or use @Transform';
    throw new FieldError(`is of the type ${builtIn}, which JSON cannot carry. ${cure}`);
  }
}

function digitsOf(value: bigint): string {
  const digits = String(value);
  if (digits.replace('-', '').length > MAX_DIGITS) throw new FieldError(`has more than ${MAX_DIGITS} digits`);
  return digits;
}

function mapKindOf(map: Map<unknown, unknown>): Kind {
  const keyTypes = new Set(Array.from(map.keys(), (key) => typeof key));
  if (keyTypes.size === 1 && keyTypes.has('number')) return 'NumberMap';
  keyTypes.delete('string');
  if (keyTypes.size === 0) return 'Map';
  throw new FieldError('is a Map whose keys are not all strings or all numbers, which JSON cannot carry');
}

function writeEntries(map: Map<unknown, unknown>, write: Convert): Json {
  const json: Json = Object.create(null);
  for (const [key, item] of map) {
    try {
      json[String(key)] = write(item) ?? null;
    } catch (error) {
      throw within(String(key), error);
    }
  }
  return json;
}
