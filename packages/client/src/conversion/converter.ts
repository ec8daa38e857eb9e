import { ConversionError, messageOf } from '../errors.js';
import { Message, type MessageProperties } from '../message.js';
import {
  BYTES_CONTENT,
  decodeText,
  encodeText,
  formatOf,
  JSON_CONTENT,
  mediaTypeOf,
  TEXT_CONTENT,
} from './content-type.js';
import { JsonCodec } from './json/codec.js';
import { isList, isUserClass, type PayloadType } from './payload-type.js';
import type { TypeRegistry } from './type-registry.js';

/** Turns payloads into messages and back. */
export interface MessageConverter {
  /** Writes the body, and sets in `properties` what a receiver needs to read it. */
  toMessage(payload: unknown, properties: MessageProperties): Message;
  /** `type` is what the handler or the caller asked for, if anything. */
  fromMessage(message: Message, type?: PayloadType): unknown;
}

export interface ConversionOptions {
  /**
   * Converters of your own, by content type. One is used for a received message of its type, and for a send whose
   * `contentType` is already set to it.
   * @default {}
   */
  converters?: Record<string, MessageConverter>;
  /**
   * How deep objects and arrays may nest in JSON, sent or received.
   * @default 500
   */
  maxDepth?: number;
}

const DEFAULT_MAX_DEPTH = 500;

/** Strings travel as text, Buffers as bytes, and everything else as JSON with Spring's type headers. */
export class DefaultMessageConverter implements MessageConverter {
  private readonly json: JsonCodec;
  private readonly custom: Map<string, MessageConverter>;

  constructor(
    private readonly types: TypeRegistry,
    { converters = {}, maxDepth = DEFAULT_MAX_DEPTH }: ConversionOptions = {},
  ) {
    this.json = new JsonCodec(types, maxDepth);
    this.custom = new Map(Object.entries(converters).map(([type, converter]) => [mediaTypeOf(type), converter]));
  }

  toMessage(payload: unknown, properties: MessageProperties): Message {
    try {
      properties.contentType ||= contentTypeFor(payload);
      return this.customFor(properties)?.toMessage(payload, properties) ?? this.write(payload, properties);
    } catch (error) {
      throw asConversionError(error, 'The payload cannot be sent');
    }
  }

  fromMessage(message: Message, type?: PayloadType): unknown {
    try {
      if (type === Buffer || type === Uint8Array) return message.body;
      const custom = this.customFor(message.properties);
      return custom ? custom.fromMessage(message, type) : this.read(message, type === Object ? undefined : type);
    } catch (error) {
      throw asConversionError(error, 'The message cannot be read');
    }
  }

  private claimsClass(message: Message): boolean {
    const claimed = this.types.typeOf(message);
    return isList(claimed) || isUserClass(claimed);
  }

  private customFor({ contentType }: MessageProperties): MessageConverter | undefined {
    return this.custom.size > 0 && contentType ? this.custom.get(mediaTypeOf(contentType)) : undefined;
  }

  private write(payload: unknown, properties: MessageProperties): Message {
    if (payload instanceof Uint8Array) {
      // A send may wait or be repeated, and the caller is free to reuse its buffer meanwhile.
      return new Message(Buffer.from(payload), properties);
    }
    if (typeof payload === 'string') return new Message(encodeText(payload, properties), properties);
    if (formatOf(properties.contentType) !== 'json') {
      throw new ConversionError(
        `No converter writes objects as ${JSON.stringify(properties.contentType)}. ` +
          'Send a string or a Buffer, or add a converter for that content type.',
      );
    }
    return new Message(encodeText(this.json.write(payload, properties.headers), properties), properties);
  }

  private read(message: Message, type: PayloadType | undefined): unknown {
    const { body, properties } = message;
    const { contentType, headers } = properties;
    const format = formatOf(contentType);
    if (format === 'java') {
      throw new ConversionError(
        'The body is a serialized Java object (application/x-java-serialized-object), which only Java can read. ' +
          'The sender needs a JSON converter: set Jackson2JsonMessageConverter on its RabbitTemplate.',
      );
    }
    if (type === String) {
      const text = decodeText(body, properties);
      return format === 'json' && text.startsWith('"') ? this.json.read(text, headers, type) : text;
    }
    if (format !== 'json' && type === undefined && !this.claimsClass(message)) {
      if (format === 'text') return decodeText(body, properties);
      // Most clients set no content type unless told to, and most of what they send is JSON.
      if (format === 'bytes' || !/^\s*[[{]/.test(body.toString('latin1', 0, 64))) return body;
    }
    return this.json.read(decodeText(body, properties), headers, type);
  }
}

function contentTypeFor(payload: unknown): string {
  if (typeof payload === 'string') return TEXT_CONTENT;
  return payload instanceof Uint8Array ? BYTES_CONTENT : JSON_CONTENT;
}

function asConversionError(error: unknown, what: string): ConversionError {
  return error instanceof ConversionError
    ? error
    : new ConversionError(`${what}: ${messageOf(error)}`, { cause: error });
}
