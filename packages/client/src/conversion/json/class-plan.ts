import 'reflect-metadata';
import {
  type ClassTransformOptions,
  type DiscriminatorDescriptor,
  TransformationType,
  type TransformMetadata,
  Type,
  type TypeHelpOptions,
} from 'class-transformer';
// @ts-expect-error The package has types for this module, but in another folder.
import * as storageModule from 'class-transformer/cjs/storage.js';
import type { MetadataStorage } from 'class-transformer/types/MetadataStorage.js';
import { ConversionError } from '../../errors.js';
import type { Class } from '../payload-type.js';

const storage: MetadataStorage = storageModule.defaultMetadataStorage;

/** Without this, a field that has `@Expose()` and an initial value becomes undefined when the body lacks it. */
export const TRANSFORM_OPTIONS: ClassTransformOptions = { exposeDefaultValues: true };

/** What a declaration says about the value in one place. */
export interface Slot {
  /** The type of the value or, in a collection, of its items. */
  readonly type?: unknown;
  /** The collection, or `'none'` for a single value. Unknown without emitted metadata. */
  readonly collection?: Class | 'none' | undefined;
  readonly discriminator?: DiscriminatorDescriptor | undefined;
  readonly keepDiscriminator?: boolean | undefined;
}

/** One property of a class, as its class-transformer decorators describe it for one direction. */
export interface Field extends Slot {
  readonly property: string;
  /** The key in the JSON. */
  readonly name: string;
  readonly skipped: boolean;
  readonly exposed: boolean;
  readonly transforms: readonly TransformMetadata[];
  /** Takes the place of `type` when that depends on the object. */
  readonly typeFor?: ((options: TypeHelpOptions) => unknown) | undefined;
}

/** The decorators of a class, read once, for one direction. */
export class ClassPlan {
  /** The keys that are visited whether or not the source has them. */
  readonly exposedKeys: readonly string[];
  /** The class has `@Exclude()`, so only `exposedKeys` are visited. */
  readonly exposedOnly: boolean;
  private readonly excluded: readonly string[];
  private readonly reading: boolean;

  constructor(
    private readonly owner: Class,
    private readonly direction: TransformationType,
  ) {
    checkStorage();
    this.reading = direction === TransformationType.PLAIN_TO_CLASS;
    this.excluded = storage.getExcludedProperties(owner, direction);
    this.exposedOnly = storage.getStrategy(owner) === 'excludeAll';
    const exposed = storage.getExposedProperties(owner, direction);
    this.exposedKeys = [...new Set(this.reading ? exposed.map((property) => this.nameOf(property)) : exposed)];
  }

  private nameOf(property: string): string {
    return storage.findExposeMetadata(this.owner, property)?.options?.name || property;
  }

  /** `key` is the source's: a JSON key when reading, and a property when writing. */
  field(key: string): Field {
    const { owner, reading } = this;
    const property = (reading && storage.findExposeMetadataByCustomName(owner, key)?.propertyName) || key;
    // Messages are converted with no groups, which leaves out whatever belongs to one.
    const grouped = Boolean(storage.findExposeMetadata(owner, key)?.options?.groups?.length);
    return {
      property,
      name: reading ? key : this.nameOf(key),
      skipped: grouped || this.excluded.includes(key) || key === '__proto__' || key === 'constructor',
      exposed: this.exposedKeys.includes(key),
      transforms: transformsOf(owner, property, this.direction),
      ...slotOf(owner, property),
    };
  }
}

export function transformsOf(owner: Class, property: string, direction: TransformationType): TransformMetadata[] {
  return storage.findTransformMetadatas(owner, property, direction).filter(({ options }) => !options?.groups?.length);
}

export function applyTransforms(field: Field, value: unknown, source: object, type: TransformationType): unknown {
  return field.transforms.reduce(
    (current, { transformFn }) =>
      transformFn({ value: current, key: field.property, obj: source, type, options: TRANSFORM_OPTIONS }),
    value,
  );
}

function isCollection(type: unknown): boolean {
  return type === Map || [Array, Set].some((base) => type === base || (type as Class)?.prototype instanceof base);
}

function slotOf(owner: Class, property: string): Slot & Pick<Field, 'typeFor'> {
  const metadata = storage.findTypeMetadata(owner, property);
  if (!metadata) return {};
  const { typeFunction, reflectedType: declared, options } = metadata;
  const typeFor = typeFunction?.length > 0 ? typeFunction : undefined;
  const type = typeFor ? undefined : typeFunction ? typeFunction() : declared;
  const single = declared && declared !== Object ? 'none' : undefined;
  return {
    typeFor,
    type: type === Object || isCollection(type) ? undefined : type,
    collection: [declared, type].find(isCollection) ?? single,
    discriminator:
      options?.discriminator?.property && options.discriminator.subTypes ? options.discriminator : undefined,
    keepDiscriminator: options?.keepDiscriminatorProperty,
  };
}

let storageChecked = false;

/** A bundler may load class-transformer twice, and every decorator would then be silently ignored. */
function checkStorage(): void {
  if (storageChecked) return;
  class Probe {}
  Type(() => Date)(Probe.prototype, 'probe');
  storageChecked = storage.findTypeMetadata(Probe, 'probe') !== undefined;
  if (storageChecked) return;
  throw new ConversionError(
    'class-transformer was loaded twice, as CommonJS and as a module. ' +
      "Mark it as external in your bundler, or alias it to 'class-transformer/cjs'.",
  );
}
