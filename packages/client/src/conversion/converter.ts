import { ConversionError, messageOf } from '../errors.js';
import { Message, type MessageProperties } from '../message.js';
import { isOddBatchItem } from './batch.js';
import { decompressUnlabelled, looksCompressed } from './compression.js';
import { BYTES_CONTENT, formatOf, JSON_CONTENT, mediaTypeOf, opensAsJson, TEXT_CONTENT } from './content-type.js';
import { unwrap } from './java-wrapping.js';
import { JsonCodec } from './json/codec.js';
import { isList, isUserClass, type PayloadType } from './payload-type.js';
import { decodeText, encodeText } from './text.js';
import { JAVA_BYTES, JAVA_STRING } from './type-headers.js';
import type { TypeRegistry } from './type-registry.js';
import { requireWholeText } from './whole-text.js';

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
  /**
   * How large a body may grow when it turns out to be compressed.
   * @default 64 MiB
   */
  maxDecompressedBytes?: number;
}

const DEFAULT_MAX_DEPTH = 500;
export const DEFAULT_MAX_BYTES = 64 * 2 ** 20;
const JAVA_STREAM_START = 0xac;
const BYTES = [JAVA_BYTES];
/** Java code often writes its JSON itself, and the converter then quotes it. */
const BYTES_OR_JSON = [JAVA_BYTES, JAVA_STRING];

/** Strings travel as text, Buffers as bytes, and everything else as JSON with Spring's type headers. */
export class DefaultMessageConverter implements MessageConverter {
  private readonly json: JsonCodec;
  private readonly custom: Map<string, MessageConverter>;
  private readonly maxBytes: number;

  constructor(
    private readonly types: TypeRegistry,
    { converters = {}, maxDepth = DEFAULT_MAX_DEPTH, maxDecompressedBytes = DEFAULT_MAX_BYTES }: ConversionOptions = {},
  ) {
    this.json = new JsonCodec(types, maxDepth);
    this.maxBytes = maxDecompressedBytes;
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
      if (type === Buffer || type === Uint8Array) return unwrap(message, BYTES).body;
      const custom = this.customFor(message.properties);
      if (custom) return custom.fromMessage(message, type);
      const content = unwrap(message, isList(type) || isUserClass(type) ? BYTES_OR_JSON : BYTES);
      return this.read(content, type === Object ? undefined : type);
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
    if (typeof payload === 'string') {
      requireWholeText('The payload', payload);
      return new Message(encodeText(payload, properties), properties);
    }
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
    const format = formatOf(properties.contentType);
    if (format === 'java' && body[0] === JAVA_STREAM_START) {
      throw new ConversionError(
        'The body is a serialized Java object (application/x-java-serialized-object), which only Java can read. ' +
          'The sender needs a JSON converter: set JacksonJsonMessageConverter on its RabbitTemplate, or ' +
          'Jackson2JsonMessageConverter before Spring AMQP 4.',
      );
    }
    if (format !== 'json' && type === undefined && !this.claimsClass(message)) {
      if (format === 'text') return decodeText(body, properties);
      // Most clients set no content type unless told to, and most of what they send is JSON.
      if (format === 'bytes' || !opensAsJson(body)) return body;
    }
    if (type !== String) {
      // The limit is for a message, and a batch would have it for each item.
      const expands = looksCompressed(body) && !isOddBatchItem(body);
      const bytes = expands ? decompressUnlabelled(body, this.maxBytes) : body;
      return this.json.read(decodeText(bytes, properties), properties.headers, type);
    }
    const text = decodeText(body, properties);
    if (format !== 'json') return text;
    if (/^\s*null\s*$/.test(text)) return null;
    return /^\s*"/.test(text) ? this.json.read(text, properties.headers, type) : text;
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
