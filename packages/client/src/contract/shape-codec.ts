import { type Conversion, PayloadReader } from '../conversion/payload-reader.js';
import { type Class, isList, isUserClass, type PayloadType, userClassOf } from '../conversion/payload-type.js';
import { ConversionError, messageOf, ValidationError } from '../errors.js';
import { type Message, MessageProperties } from '../message.js';
import type { Eventually } from '../support/async.js';
import { type Shape, typeAndSchemaOf } from './shape.js';

/** Reads and checks the values of one shape: a contract's payload, or its reply. */
export class ShapeCodec {
  private constructor(
    private readonly conversion: Conversion,
    private readonly reader: PayloadReader,
    readonly type: PayloadType | undefined,
    /** Opens each error, such as `The reply to GetQuote`. */
    private readonly subject: string,
  ) {}

  static async create(conversion: Conversion, shape: Shape, subject: string): Promise<ShapeCodec> {
    const { type, schema } = typeAndSchemaOf(shape);
    return new ShapeCodec(conversion, await PayloadReader.create(conversion, type, schema), type, subject);
  }

  /** Whether `read` may return a promise. */
  get validates(): boolean {
    return this.reader.validates;
  }

  /** Checking a message by reading it, as its receiver will, also finds what would not survive the way. */
  read(message: Message): Eventually<unknown> {
    try {
      const value = this.reader.read(message);
      return value instanceof Promise ? value.catch(this.refuse) : value;
    } catch (error) {
      return this.refuse(error);
    }
  }

  /** What a receiver would get for `value`. */
  roundTrip(value: unknown): Eventually<unknown> {
    if (value === undefined || value === null) return this.readNothing();
    return this.read(this.conversion.converter.toMessage(value, new MessageProperties()));
  }

  /** `undefined` travels as `null`, so a schema may take either. */
  private async readNothing(): Promise<unknown> {
    if (this.type === Object) return null;
    if (this.type) return this.refuse(new ValidationError('The payload is not valid. It is empty'));
    const check = async (value: unknown): Promise<unknown> => this.reader.check(value);
    return check(null).catch((error: unknown) => check(undefined).catch(() => this.refuse(error)));
  }

  private readonly refuse = (error: unknown): never => {
    const Kind = [ValidationError, ConversionError].find((kind) => error instanceof kind);
    throw Kind ? new Kind(`${this.subject}: ${messageOf(error)}`, { cause: error }) : error;
  };
}

/** The compiler takes a plain object for a class, and the class's decorators must decide how it is written. */
export function asInstanceOf(shape: Shape, value: unknown): unknown {
  const { type } = typeAndSchemaOf(shape);
  if (!isList(type)) return adopt(type, value);
  return Array.isArray(value) ? value.map((item) => adopt(type[0], item)) : value;
}

function adopt(type: Class | undefined, value: unknown): unknown {
  if (!isUserClass(type) || userClassOf(value) || Object.prototype.toString.call(value) !== '[object Object]')
    return value;
  return Object.setPrototypeOf({ ...(value as object) }, type.prototype);
}
