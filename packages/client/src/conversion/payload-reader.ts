import type { StandardSchemaV1 } from '@standard-schema/spec';
import { AmqpError, ConversionError, messageOf } from '../errors.js';
import { Message } from '../message.js';
import { formatOf, JSON_CONTENT, opensAsJson } from './content-type.js';
import {
  createValidator,
  type MessageConverter,
  type PayloadType,
  type TypeRegistry,
  type Validator,
} from './index.js';

/** How one connection factory turns messages into payloads. */
export interface Conversion {
  readonly converter: MessageConverter;
  readonly types: TypeRegistry;
  readonly maxDecompressedBytes: number;
}

/** Converts and validates messages as one type. */
export class PayloadReader {
  private constructor(
    private readonly converter: MessageConverter,
    private readonly type: PayloadType | undefined,
    private readonly validate: Validator | undefined,
  ) {}

  static async create(
    { converter, types }: Conversion,
    type: PayloadType | undefined,
    schema?: StandardSchemaV1,
  ): Promise<PayloadReader> {
    if (type) types.register(type);
    return new PayloadReader(converter, type, await createValidator(type, schema));
  }

  /** Whether `read` may return a promise. A payload with a `then` of its own must not be taken for one. */
  get validates(): boolean {
    return this.validate !== undefined;
  }

  read(message: Message): unknown {
    const payload = this.convert(message);
    if (!this.validate) return payload;
    const isRaw = typeof payload === 'string' || Buffer.isBuffer(payload);
    const mayBeJson = isRaw && (this.type ?? Object) === Object && formatOf(message.properties.contentType) !== 'json';
    return mayBeJson && opensAsJson(message.body)
      ? this.readMislabelled(message, payload, this.validate)
      : this.validate(payload);
  }

  /** Validates a payload that needs no conversion. */
  check(payload: unknown): unknown {
    return this.validate ? this.validate(payload) : payload;
  }

  /** A schema that refuses the text wants the JSON in it, whatever the sender has called it. */
  private async readMislabelled({ body, properties }: Message, raw: unknown, validate: Validator): Promise<unknown> {
    try {
      return await validate(raw);
    } catch {
      const relabelled = properties.clone();
      // A charset among its parameters stays.
      relabelled.contentType = (properties.contentType ?? '').replace(/^[^;]*/, JSON_CONTENT);
      return validate(this.convert(new Message(body, relabelled)));
    }
  }

  private convert(message: Message): unknown {
    try {
      return this.converter.fromMessage(message, this.type);
    } catch (error) {
      throw error instanceof AmqpError ? error : new ConversionError(messageOf(error), { cause: error });
    }
  }
}
