import type { StandardSchemaV1 } from '@standard-schema/spec';
import { createValidator, type MessageConverter, type PayloadType, type Validator } from './conversion/index.js';
import type { Core } from './core.js';
import { AmqpError, ConversionError, messageOf } from './errors.js';
import type { Message } from './message.js';

/** Converts and validates messages as one type. */
export class PayloadReader {
  private constructor(
    private readonly converter: MessageConverter,
    private readonly type: PayloadType | undefined,
    private readonly validate: Validator | undefined,
  ) {}

  static async create(core: Core, type: PayloadType | undefined, schema?: StandardSchemaV1): Promise<PayloadReader> {
    if (type) core.types.register(type);
    return new PayloadReader(core.converter, type, await createValidator(type, schema));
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
