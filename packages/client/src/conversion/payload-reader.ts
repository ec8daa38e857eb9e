import type { StandardSchemaV1 } from '@standard-schema/spec';
import { AmqpError, ConversionError, messageOf } from '../errors.js';
import type { Message } from '../message.js';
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
    let payload: unknown;
    try {
      payload = this.converter.fromMessage(message, this.type);
    } catch (error) {
      throw error instanceof AmqpError ? error : new ConversionError(messageOf(error), { cause: error });
    }
    return this.validate ? this.validate(payload) : payload;
  }
}
