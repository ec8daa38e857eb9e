// Spring's JSON converter writes even a `String` or a `byte[]` as a JSON string, and only `__TypeId__` says so.
import { Message } from '../message.js';
import { BYTES_CONTENT, formatOf, JSON_CONTENT, TEXT_CONTENT, UTF_8 } from './content-type.js';
import { toBuffer } from './json/scalars.js';
import { decodeText } from './text.js';
import { JAVA_BYTES, JAVA_STRING, TYPE_ID, typeIdIn } from './type-headers.js';

const QUOTE = 0x22;

export function wrapText({ body, properties }: Message): Message {
  properties.contentType = JSON_CONTENT;
  properties.setHeader(TYPE_ID, JAVA_STRING);
  return new Message(Buffer.from(JSON.stringify(decodeText(body, properties))), properties);
}

/** The text or the bytes that such a message stands for, as a message of their own. Any other is given back. */
export function unwrap(message: Message, ids: readonly string[]): Message {
  const { body, properties } = message;
  const id = body[0] === QUOTE ? typeIdIn(properties.headers) : undefined;
  if (id === undefined || !ids.includes(id) || formatOf(properties.contentType) !== 'json') return message;
  let content: string;
  try {
    content = JSON.parse(decodeText(body, properties));
  } catch {
    // The reader reports it, without quoting the body.
    return message;
  }
  const inner = properties.clone().removeHeader(TYPE_ID);
  const isBytes = id === JAVA_BYTES;
  inner.contentType = isBytes ? BYTES_CONTENT : TEXT_CONTENT;
  inner.contentEncoding = UTF_8;
  return new Message(isBytes ? toBuffer(content) : Buffer.from(content), inner);
}
