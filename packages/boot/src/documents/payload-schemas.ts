import type { StandardJSONSchemaV1 } from '@standard-schema/spec';
import { TransformationType } from 'class-transformer';
import { ClassPlan, type Handler, typeIdOf } from '#client';
import { type Class, isClass } from '#context';
import { Keys } from './keys.js';

export type JsonSchema = Record<string, unknown>;

const BUILT_IN = new Map<unknown, JsonSchema>([
  [String, { type: 'string' }],
  [Number, { type: 'number' }],
  [Boolean, { type: 'boolean' }],
  [BigInt, { type: 'string' }],
  [Date, { type: 'string', format: 'date-time' }],
  [URL, { type: 'string', format: 'uri' }],
  [Buffer, { type: 'string', format: 'byte' }],
  [Uint8Array, { type: 'string', format: 'byte' }],
  [Array, { type: 'array' }],
  [Set, { type: 'array' }],
  [Map, { type: 'object' }],
  [Object, {}],
]);

/** JSON Schemas of payloads, as far as their classes and schemas tell at run time. */
export class PayloadSchemas {
  readonly components: Record<string, JsonSchema> = {};
  private readonly keys = new Keys();
  private readonly known = new Map<Class, string>();

  of({ type, schema }: Pick<Handler, 'type' | 'schema'>, name: string = 'payload'): JsonSchema {
    if (type === Buffer || type === Uint8Array) return { type: 'string', format: 'binary' };
    const converter = (schema as Partial<StandardJSONSchemaV1> | undefined)?.['~standard']?.jsonSchema;
    if (!converter) return this.ofType(type);
    const options = { target: 'draft-07', libraryOptions: { unrepresentable: 'any' } };
    const { $schema: _dialect, ...converted } = converter.input(options);
    const key = this.keys.claim(name);
    // Its references start from its own root, which is not that of the document.
    this.components[key] = JSON.parse(JSON.stringify(converted), (field, value) =>
      field === '$ref' && typeof value === 'string' ? value.replace(/^#/, pointerTo(key)) : value,
    );
    return { $ref: pointerTo(key) };
  }

  private ofType(type: unknown): JsonSchema {
    if (Array.isArray(type)) return { type: 'array', items: this.ofType(type[0]) };
    if (!isClass(type) || BUILT_IN.has(type)) return { ...BUILT_IN.get(type) };
    let key = this.known.get(type);
    if (key === undefined) {
      key = this.keys.claim(typeIdOf(type));
      this.known.set(type, key);
      this.components[key] = { type: 'object', title: type.name, properties: this.propertiesOf(type) };
    }
    return { $ref: pointerTo(key) };
  }

  private propertiesOf(type: Class): Record<string, JsonSchema> {
    const plan = new ClassPlan(type, TransformationType.CLASS_TO_PLAIN);
    // A new instance is the only record of a field that has no decorator.
    const sample: Record<string, unknown> = Reflect.construct(type, []);
    const keys = new Set([...(plan.exposedOnly ? [] : Object.keys(sample)), ...plan.exposedKeys]);
    const fields = [...keys].map((key) => plan.field(key)).filter((field) => !field.skipped);
    return Object.fromEntries(
      fields.map(({ name, property, type: named, collection, transforms }) => {
        if (transforms.length > 0) return [name, {}];
        if (collection === Map) return [name, { type: 'object', additionalProperties: this.ofType(named) }];
        if (isClass(collection)) return [name, this.ofType([named])];
        const recorded: unknown = named ?? Reflect.getMetadata('design:type', type.prototype, property);
        return [name, this.ofType(recorded ?? sample[property]?.constructor)];
      }),
    );
  }
}

function pointerTo(key: string): string {
  return `#/components/schemas/${key}`;
}
