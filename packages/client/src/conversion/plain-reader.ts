import { Message } from '../message.js';
import { formatOf, JSON_CONTENT } from './content-type.js';
import type { Conversion, PayloadReader } from './payload-reader.js';
import { removeTypeHeaders } from './type-headers.js';

type Reader = Pick<PayloadReader, 'read' | 'validates'>;

/** Reads JSON as plain values, whatever class the message names. Other formats cannot do without their class. */
export function plainReader({ converter }: Conversion, typed: Reader): Reader {
  const read = (message: Message): unknown => {
    const properties = message.properties.clone();
    properties.contentType ||= JSON_CONTENT;
    if (formatOf(properties.contentType) !== 'json') return typed.read(message);
    removeTypeHeaders(properties.headers);
    return converter.fromMessage(new Message(message.body, properties));
  };
  return { read, validates: typed.validates };
}
